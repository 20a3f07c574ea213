use trimtab_policy::{CallError, Interface, LoadError, Plugin, Runtime, builtin};

use crate::fixtures::{PATIENT, cluster, component, module, policy};

async fn compile(bytes: impl Into<Vec<u8>>) -> Result<Plugin, LoadError> {
    Runtime::new().unwrap().compile(bytes.into()).await
}

async fn error(bytes: impl Into<Vec<u8>>) -> LoadError {
    compile(bytes).await.err().unwrap()
}

/// `even`, as if it had been built against a WIT in which `from` was spelled `to`.
fn even_with(from: &str, to: &str) -> Vec<u8> {
    let mut bytes = component("even");
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(from.as_bytes())).collect();
    assert!(!places.is_empty());
    for at in places {
        bytes[at..at + from.len()].copy_from_slice(to.as_bytes());
    }
    bytes
}

#[tokio::test]
async fn every_builtin_loads_describes_itself_and_needs_no_settings() {
    assert!(builtin::names().any(|name| name == "weighted"));
    for name in builtin::names() {
        let policy = policy(name, "{}", PATIENT).await;
        let manifest = policy.plugin().manifest();
        assert_eq!((manifest.name.as_str(), manifest.version.as_str()), (name, env!("CARGO_PKG_VERSION")));
        assert!(manifest.settings_schema.contains(r#""additionalProperties":false"#));
        assert_eq!(policy.plugin().interfaces().len(), 1);
    }
}

#[tokio::test]
async fn a_component_has_the_interfaces_that_it_exports() {
    use Interface::*;
    let rogue = compile(component("rogue")).await.unwrap();
    assert_eq!(rogue.interfaces(), [RolloutTimeout, FailureClassification, SlotPlanning]);

    let surge = policy("surge-only", "{}", PATIENT).await;
    assert_eq!(surge.plugin().interfaces(), [Surge]);
    assert_eq!(surge.ask(&cluster()).await, Err(CallError::NotExported(SlotPlanning)));
}

#[tokio::test]
async fn what_is_not_a_whole_component_is_named_for_what_it_is() {
    assert_eq!(error("").await, LoadError::NotWasm);
    assert_eq!(error("(component)").await, LoadError::NotWasm);
    assert_eq!(error(std::fs::read(&module("rogue").path).unwrap()).await, LoadError::CoreModule);
    assert!(matches!(error(&component("even")[..5000]).await, LoadError::Invalid(_)));
}

#[tokio::test]
async fn another_version_of_the_interface_is_refused_by_name() {
    let error = error(even_with("slot-planning@1.0.0", "slot-planning@2.0.0")).await;
    assert!(
        matches!(&error, LoadError::NoInterface(_)) && error.to_string().contains("slot-planning@2.0.0"),
        "{error}"
    );
}

#[tokio::test]
async fn a_changed_record_is_caught_when_loading_not_when_deciding() {
    let error = error(even_with("eviction-policy", "eviction-regime")).await;
    assert!(matches!(&error, LoadError::WrongInterface { interface: "slot-planning", .. }), "{error}");
    assert!(error.to_string().contains("eviction-"), "{error}");
}

#[tokio::test]
async fn an_import_that_plugins_are_not_given_is_refused_by_name() {
    let error = error(even_with("trimtab:policy/log", "trimtab:policy/net")).await;
    assert!(matches!(&error, LoadError::Import(cause) if cause.contains("trimtab:policy/net")), "{error}");
}

#[tokio::test]
async fn bad_settings_are_refused_with_the_field_and_the_cause() {
    let weighted = compile(component("weighted")).await.unwrap();
    for (settings, cause) in [
        (r#"{"weights": [1, -1]}"#, "weights[1]: -1 is negative"),
        (r#"{"weights": "2,1"}"#, r#"weights: invalid type: string "2,1", expected a sequence"#),
        (r#"{"wieghts": [1]}"#, "wieghts: unknown setting"),
    ] {
        let error = weighted.configure(settings.into(), PATIENT).await.err();
        assert_eq!(error, Some(LoadError::Settings(cause.into())));
    }
}

#[tokio::test]
async fn only_a_planner_that_asks_for_load_has_it_measured() {
    let window = async |name, settings| policy(name, settings, PATIENT).await.wishes().unwrap().load_window;
    assert_eq!(window("even", "{}").await, None);
    assert_eq!(window("by-load", r#"{"window": "5s"}"#).await, Some(5000));
}
