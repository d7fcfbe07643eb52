//! Runs one request at a time in a worker, which is replaced when it is stopped or crashes.

use std::cell::Cell;
use std::rc::Rc;

use flushline_web::{Request, Response};
use gloo::events::EventListener;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{ErrorEvent, MessageEvent, Worker, WorkerOptions, WorkerType};
use yew::Callback;

const SCRIPT: &str = "./worker-main.js";

#[derive(Default)]
pub(crate) struct Analyser {
    worker: Option<Worker>,
    /// Whether the worker is done with its request, and so can take another.
    idle: Rc<Cell<bool>>,
    listeners: Vec<EventListener>,
}

impl Analyser {
    /// Cancels the request before it. `answer` gets each response, or why there is no more.
    pub(crate) fn ask(&mut self, request: &Request, answer: &Callback<Result<Response, String>>) {
        if let Err(error) = self.post(request, answer) {
            answer.emit(Err(format!("the worker could not start: {error:?}")));
        }
    }

    fn post(
        &mut self,
        request: &Request,
        answer: &Callback<Result<Response, String>>,
    ) -> Result<(), JsValue> {
        let worker = self.ready_worker()?;
        let (idle, on_message, on_error) = (self.idle.clone(), answer.clone(), answer.clone());
        self.listeners = vec![
            EventListener::new(&worker, "message", move |event| {
                let json = event.dyn_ref::<MessageEvent>().and_then(|it| it.data().as_string());
                let response = serde_json::from_str(&json.unwrap_or_default());
                idle.set(response.as_ref().is_ok_and(Response::is_last));
                on_message.emit(response.map_err(|error| error.to_string()));
            }),
            EventListener::new(&worker, "error", move |event| {
                let why = event.dyn_ref::<ErrorEvent>().map(ErrorEvent::message);
                on_error.emit(Err(why.unwrap_or_else(|| "the worker could not be loaded".into())));
            }),
        ];
        let json = serde_json::to_string(request).map_err(|error| error.to_string())?;
        worker.post_message(&json.into())
    }

    fn ready_worker(&mut self) -> Result<Worker, JsValue> {
        let idle = self.idle.replace(false);
        match self.worker.take() {
            Some(worker) if idle => return Ok(self.worker.insert(worker).clone()),
            // The engine cannot be interrupted in any other way.
            Some(worker) => worker.terminate(),
            None => {}
        }
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        Ok(self.worker.insert(Worker::new_with_options(SCRIPT, &options)?).clone())
    }
}
