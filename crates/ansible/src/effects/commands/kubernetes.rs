//! The `helm` and `kubectl` commands that wait for a workload.

use flushline_trace::EffectKind::WaitsForWorkload;

use super::Line;
use crate::effects::kubernetes::{awaits_readiness, may_be_workload};
use crate::effects::sketch::is_wholly_unknown;
use crate::effects::{Call, among};

const HELM_WITH_VALUES: &str = "-n --namespace -f --values --set --set-string --set-file \
    --set-json --set-literal --version --repo --timeout --kubeconfig --kube-context \
    --kube-apiserver --kube-token --kube-ca-file --username --password --ca-file --cert-file \
    --key-file --keyring --description --history-max --post-renderer --name-template -o --output \
    -l --labels --registry-config --repository-cache --repository-config";
const KUBECTL_WITH_VALUES: &str = "-n --namespace --kubeconfig --context --cluster --user -s \
    --server --token --as --certificate-authority --client-certificate --client-key --cache-dir \
    --request-timeout --timeout --for -l --selector --field-selector -f --filename -k --kustomize \
    -o --output --template --sort-by --revision --raw -v";

pub(super) fn helm(call: &mut Call<'_>, line: &Line) {
    let operands = line.operands(HELM_WITH_VALUES);
    let [verb, rest @ ..] = from_verb(&operands) else { return };
    if among(verb, "install upgrade rollback")
        && line.has("--wait --atomic --rollback-on-failure")
        && !line.has("--dry-run")
    {
        let release = rest.first().filter(|_| !line.has("-g --generate-name"));
        waits_for(call, release.unwrap_or(&""));
    }
}

pub(super) fn kubectl(call: &mut Call<'_>, line: &Line, script: &[Line]) {
    let words = script.iter().flat_map(|line| line.arguments.iter().cloned());
    let polls = call.task.is_retried && awaits_readiness(call, words);
    let operands = line.operands(KUBECTL_WITH_VALUES);
    let condition = line.value("--for").unwrap_or_default().to_lowercase();
    let resources = match from_verb(&operands) {
        ["wait", rest @ ..] if !among(&condition, "delete create condition=established") => rest,
        ["rollout", "status", rest @ ..] if line.value("-w --watch") != Some("false") => rest,
        ["get", rest @ ..] if polls && !rest.is_empty() => rest,
        _ => return,
    };
    let resources: Vec<(&str, &str)> = match resources {
        [] => return waits_for(call, ""),
        [first, ..] if first.contains('/') => {
            resources.iter().filter_map(|it| it.split_once('/')).collect()
        }
        [kinds] => vec![(kinds, "")],
        [kinds, names @ ..] => names.iter().map(|name| (*kinds, *name)).collect(),
    };
    for (_, name) in resources.iter().filter(|it| it.0.split(',').any(may_be_workload)) {
        waits_for(call, name);
    }
}

/// Unknown words before the verb are options.
fn from_verb<'o>(operands: &'o [&'o str]) -> &'o [&'o str] {
    &operands[operands.iter().take_while(|it| is_wholly_unknown(it)).count()..]
}

fn waits_for(call: &mut Call<'_>, name: &str) {
    call.add(WaitsForWorkload, if name.contains('$') { "" } else { name });
}
