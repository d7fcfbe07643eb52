//! Runs each request in a worker of its own, which goes back to a pool once it has answered.
//!
//! The engine can only be interrupted by ending its worker, so a spare one is kept ready.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use flushline_web::{Request, Response};
use gloo::events::EventListener;
use wasm_bindgen::prelude::{JsCast, JsValue, wasm_bindgen};
use web_sys::{ErrorEvent, MessageEvent, Worker};
use yew::Callback;

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    #[wasm_bindgen(js_name = startWorker, catch)]
    fn start_worker(module: JsValue) -> Result<Worker, JsValue>;
}

const UNLOADED: &str = "a part of this site could not be loaded; go online, or reload the page";
/// The pool is small, because a worker never releases the memory that a large project took.
const MAX_IDLE: usize = 2;

thread_local! {
    /// The most recently used worker is last. Its code is the most optimised.
    static IDLE: RefCell<Vec<Engine>> = RefCell::default();
}

/// A request under way. Dropping it cancels it.
pub(crate) struct PendingJob {
    _engine: Rc<Cell<Option<Engine>>>,
    _listeners: [EventListener; 2],
}

impl PendingJob {
    /// `answer` gets each response, or the error that ended the worker.
    pub(crate) fn start(
        request: &Request,
        answer: &Callback<Result<Response, String>>,
    ) -> Option<Self> {
        let refuse = |error| answer.emit(Err(format!("the worker could not start: {error:?}")));
        Self::post(request, answer).map_err(refuse).ok()
    }

    fn post(
        request: &Request,
        answer: &Callback<Result<Response, String>>,
    ) -> Result<Self, JsValue> {
        let json = serde_json::to_string(request).map_err(|error| error.to_string())?;
        let engine = Engine::take()?;
        let worker = engine.worker.clone();
        let engine = Rc::new(Cell::new(Some(engine)));
        let (busy, on_message, on_error) = (engine.clone(), answer.clone(), answer.clone());
        let listeners = [
            EventListener::new(&worker, "message", move |event| {
                // Once the worker is back in the pool, its messages belong to another job.
                let Some(engine) = busy.take() else { return };
                let json = event.dyn_ref::<MessageEvent>().and_then(|it| it.data().as_string());
                let response = serde_json::from_str(&json.unwrap_or_default());
                match response.as_ref().is_ok_and(Response::is_last) {
                    true => engine.rest(),
                    false => busy.set(Some(engine)),
                }
                on_message.emit(response.map_err(|error| error.to_string()));
                Engine::keep_a_spare();
            }),
            EventListener::new(&worker, "error", move |event| {
                let why = event.dyn_ref::<ErrorEvent>().map(ErrorEvent::message);
                on_error.emit(Err(why.unwrap_or_else(|| UNLOADED.into())));
            }),
        ];
        worker.post_message(&json.into())?;
        Ok(Self { _engine: engine, _listeners: listeners })
    }
}

/// A worker, which ends when this is dropped.
struct Engine {
    worker: Worker,
    /// Whether the worker failed to load. A spare one would otherwise hang its first job.
    is_broken: Rc<Cell<bool>>,
    _watch: EventListener,
}

impl Engine {
    fn new() -> Result<Self, JsValue> {
        let worker = start_worker(wasm_bindgen::module())?;
        let is_broken = Rc::new(Cell::new(false));
        let flag = is_broken.clone();
        let watch = EventListener::new(&worker, "error", move |_| flag.set(true));
        Ok(Self { worker, is_broken, _watch: watch })
    }

    fn take() -> Result<Self, JsValue> {
        let idle = IDLE.with_borrow_mut(|idle| {
            idle.retain(|engine| !engine.is_broken.get());
            idle.pop()
        });
        // The first worker starts without a spare, so that it does not share the processor.
        idle.inspect(|_| Self::keep_a_spare()).map_or_else(Self::new, Ok)
    }

    fn rest(self) {
        IDLE.with_borrow_mut(|idle| {
            idle.push(self);
            idle.drain(..idle.len().saturating_sub(MAX_IDLE));
        });
    }

    fn keep_a_spare() {
        IDLE.with_borrow_mut(|idle| {
            if idle.is_empty() {
                idle.extend(Self::new());
            }
        });
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
