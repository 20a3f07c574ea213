//! Why a pod is not ready, in a sentence for status.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::ResourceExt;
use trimtab_kube::pod::PodExt;

use crate::valkey::names;

const FATAL_CONFIG: &str = "*** FATAL CONFIG FILE ERROR";

fn last_words(container: &ContainerStatus) -> Option<(i32, &str)> {
    let end = [&container.state, &container.last_state]
        .into_iter()
        .find_map(|state| state.as_ref()?.terminated.as_ref())?;
    Some((end.exit_code, end.message.as_deref().unwrap_or_default()))
}

fn directive_in(line: &str) -> Option<&str> {
    line.strip_prefix(">>> '")?.split([' ', '\'']).next()
}

/// The directive that the server would not start with, and Valkey's objection.
pub fn refused_directive(pod: &Pod) -> Option<String> {
    let (_, log) = last_words(pod.container(names::SERVER).filter(|server| !server.ready)?)?;
    let lines: Vec<_> =
        log.split_once(FATAL_CONFIG)?.1.lines().skip(1).filter(|line| !line.is_empty()).collect();
    // Only the name: the value may be a password.
    let directive = lines.iter().find_map(|line| directive_in(line));
    let field = directive.map_or_else(|| "config".into(), |name| format!("config[{name:?}]"));
    Some(format!("{field}: Valkey will not start with it: {}", lines.last()?))
}

/// The pod, fit for plugins: a server that refuses a directive prints it with its value.
pub fn without_values(pod: &Pod) -> Pod {
    let mut pod = pod.clone();
    let containers = pod.status.iter_mut().flat_map(|status| status.container_statuses.iter_mut().flatten());
    let states = containers.flat_map(|container| [&mut container.state, &mut container.last_state]).flatten();
    for log in states.filter_map(|state| state.terminated.as_mut()?.message.as_mut()) {
        let lines =
            log.lines().map(|line| directive_in(line).map_or(line.into(), |name| format!(">>> '{name} …'")));
        *log = lines.collect::<Vec<_>>().join("\n");
    }
    pod
}

pub fn describe(pod: &Pod) -> String {
    let in_container = |container: &ContainerStatus| {
        let name = &container.name;
        let waiting = container.state.as_ref().and_then(|state| state.waiting.as_ref());
        match (last_words(container).filter(|(code, _)| *code != 0), waiting) {
            (Some((code, _)), _) => Some(format!("container {name} exited with {code}")),
            (None, Some(waiting)) => {
                let detail =
                    waiting.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
                Some(format!("container {name} is in {}{detail}", waiting.reason.as_deref()?))
            }
            (None, None) => None,
        }
    };
    let containers = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    let cause = (pod.is_deleted().then(|| "it is stopping".into()))
        .or_else(|| pod.unschedulable().map(|why| format!("it cannot be scheduled: {why}")))
        .or_else(|| refused_directive(pod))
        .or_else(|| containers.filter(|container| !container.ready).find_map(in_container));
    format!("pod {} is not ready: {}", pod.name_any(), cause.as_deref().unwrap_or("it is starting"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refused_directive_is_named_without_its_value() {
        let log = "\n*** FATAL CONFIG FILE ERROR (Version 9.1.0) ***\nReading the configuration file, at line 2\n\
                   >>> 'requirepas hunter2'\nBad directive or wrong number of arguments\n";
        let server = json!({
            "name": "server", "image": "", "imageID": "", "ready": false, "restartCount": 1,
            "lastState": {"terminated": {"exitCode": 1, "message": log}},
        });
        let pod = trimtab_kube::from_json(
            &json!({"metadata": {"name": "p"}, "status": {"containerStatuses": [server]}}),
        );
        let pod = pod.unwrap();
        assert!(!format!("{:?}", without_values(&pod)).contains("hunter2"));
        assert_eq!(
            describe(&pod),
            "pod p is not ready: config[\"requirepas\"]: Valkey will not start with it: Bad directive or wrong number of arguments"
        );
    }
}
