//! Kubernetes' strategic merge, for users' overrides of a generated pod.
//!
//! The overrides are typed, so they cannot hold directives such as `$patch`, and none are read.

use serde_json::Value;

/// The field that identifies the items of a list. Lists without one are replaced whole.
fn merge_key(list: &str) -> Option<&'static str> {
    match list {
        "env" => Some("name"),
        "ports" => Some("containerPort"),
        "volumeMounts" => Some("mountPath"),
        "volumeDevices" => Some("devicePath"),
        _ => None,
    }
}

/// Merges `patch` into `base`, which is a container.
pub fn strategic(base: &mut Value, patch: &Value) {
    let (Value::Object(fields), Value::Object(changes)) = (&mut *base, patch) else {
        return base.clone_from(patch);
    };
    for (name, change) in changes {
        match (fields.entry(name).or_insert(Value::Null), change, merge_key(name)) {
            (Value::Array(items), Value::Array(changes), Some(key)) => merge_lists(items, changes, key),
            (field, ..) => strategic(field, change),
        }
    }
}

/// The patch's items and the untouched ones each keep their order, and the patch's come first
/// unless the base had them later.
fn merge_lists(base: &mut Vec<Value>, patch: &[Value], key: &str) {
    let original = std::mem::take(base);
    let position = |item: &Value| original.iter().position(|held| held[key] == item[key]);
    let is_untouched = |(_, held): &(usize, &Value)| patch.iter().all(|item| item[key] != held[key]);
    let mut untouched = original.iter().enumerate().filter(is_untouched).peekable();
    for item in patch {
        let at = position(item);
        while let Some((_, held)) = untouched.next_if(|&(index, _)| at.is_some_and(|at| index < at)) {
            base.push(held.clone());
        }
        let mut merged = at.map_or(Value::Null, |at| original[at].clone());
        strategic(&mut merged, item);
        base.push(merged);
    }
    base.extend(untouched.map(|(_, held)| held.clone()));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn maps_merge_keyed_lists_interleave_and_other_lists_are_replaced() {
        let mut base = json!({
            "args": ["a", "b"],
            "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "C"}],
            "resources": {"limits": {"cpu": "1"}},
        });
        let patch = json!({
            "args": ["c"],
            "env": [{"name": "NEW"}, {"name": "B", "value": "3"}],
            "resources": {"limits": {"memory": "1Gi"}},
        });
        strategic(&mut base, &patch);
        let expected = json!({
            "args": ["c"],
            "env": [{"name": "NEW"}, {"name": "A", "value": "1"}, {"name": "B", "value": "3"}, {"name": "C"}],
            "resources": {"limits": {"cpu": "1", "memory": "1Gi"}},
        });
        assert_eq!(base, expected);
    }
}
