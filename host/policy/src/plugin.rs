//! A compiled component, and that component with its settings.

use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use wasmtime::Store;
use wasmtime::component::{Instance, InstancePre};

use crate::error::{CallError, LoadError, one_line};
use crate::sandbox::Sandbox;
use crate::wit::{failure_classification, plugin, rollout_timeout, slot_planning, surge};
use crate::{Interface, Limits, Question, Runtime};

/// A share of the pool, so that one stalling plugin cannot keep the others waiting.
const CALLS_PER_PLUGIN: usize = 4;
/// For a turn among those. Without a bound, passes would pile up behind it.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// `sha256:…`, as a policy's status shows it.
pub fn digest(component: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(component))
}

/// Where a component's functions are. Looked up once; their types are checked on instantiation.
pub struct Exports {
    plugin: plugin::GuestIndices,
    pub(crate) timeout: Option<rollout_timeout::GuestIndices>,
    pub(crate) classification: Option<failure_classification::GuestIndices>,
    pub(crate) surge: Option<surge::GuestIndices>,
    pub(crate) slots: Option<slot_planning::GuestIndices>,
}

fn mismatch(interface: &'static str) -> impl Fn(wasmtime::Error) -> LoadError {
    move |error| LoadError::WrongInterface { interface, cause: one_line(&format!("{error:#}")) }
}

impl Exports {
    fn find(linked: &InstancePre<Sandbox>, interfaces: &[Interface]) -> Result<Self, LoadError> {
        let plugin = plugin::GuestIndices::new(linked).map_err(mismatch("plugin"))?;
        let mut exports = Self { plugin, timeout: None, classification: None, surge: None, slots: None };
        for interface in interfaces {
            match interface {
                Interface::RolloutTimeout => {
                    rollout_timeout::GuestIndices::new(linked).map(|found| exports.timeout = Some(found))
                }
                Interface::FailureClassification => failure_classification::GuestIndices::new(linked)
                    .map(|found| exports.classification = Some(found)),
                Interface::Surge => surge::GuestIndices::new(linked).map(|found| exports.surge = Some(found)),
                Interface::SlotPlanning => {
                    slot_planning::GuestIndices::new(linked).map(|found| exports.slots = Some(found))
                }
            }
            .map_err(mismatch(interface.name()))?;
        }
        Ok(exports)
    }

    fn check_types(&self, store: &mut Store<Sandbox>, instance: &Instance) -> Result<(), LoadError> {
        self.plugin.load(&mut *store, instance).map_err(mismatch("plugin"))?;
        if let Some(found) = &self.timeout {
            found.load(&mut *store, instance).map_err(mismatch(Interface::RolloutTimeout.name()))?;
        }
        if let Some(found) = &self.classification {
            found.load(&mut *store, instance).map_err(mismatch(Interface::FailureClassification.name()))?;
        }
        if let Some(found) = &self.surge {
            found.load(&mut *store, instance).map_err(mismatch(Interface::Surge.name()))?;
        }
        if let Some(found) = &self.slots {
            found.load(&mut *store, instance).map_err(mismatch(Interface::SlotPlanning.name()))?;
        }
        Ok(())
    }
}

/// A component that is compiled and known to match the WIT. Cheap to clone.
#[derive(Clone)]
pub struct Plugin(Arc<Compiled>);

struct Compiled {
    runtime: Runtime,
    linked: InstancePre<Sandbox>,
    exports: Exports,
    interfaces: Vec<Interface>,
    manifest: plugin::Manifest,
    digest: String,
    calls: Semaphore,
}

impl Plugin {
    pub(crate) async fn inspect(
        runtime: Runtime,
        linked: InstancePre<Sandbox>,
        digest: String,
    ) -> Result<Self, LoadError> {
        let component = linked.component();
        let exported =
            |interface: &Interface| component.get_export_index(None, interface.export_name().as_str());
        let interfaces: Vec<_> =
            Interface::ALL.into_iter().filter(|found| exported(found).is_some()).collect();
        if interfaces.is_empty() {
            let component_type = component.component_type();
            let names = component_type.exports(component.engine()).take(8).map(|(name, _)| one_line(name));
            return Err(LoadError::NoInterface(names.collect()));
        }

        let exports = Exports::find(&linked, &interfaces)?;
        let describe = async |store: &mut Store<Sandbox>, instance: Instance| {
            if let Err(mismatch) = exports.check_types(store, &instance) {
                return Ok(Err(mismatch));
            }
            Ok(Ok(exports.plugin.load(&mut *store, &instance)?.call_describe(store).await?))
        };
        let mut manifest = runtime.run(&linked, Limits::MAX, describe).await??;
        for text in [&mut manifest.name, &mut manifest.version, &mut manifest.description] {
            *text = one_line(text);
        }
        let calls = Semaphore::new(CALLS_PER_PLUGIN);
        Ok(Self(Arc::new(Compiled { runtime, linked, exports, interfaces, manifest, digest, calls })))
    }

    pub fn manifest(&self) -> &plugin::Manifest {
        &self.0.manifest
    }

    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    pub fn interfaces(&self) -> &[Interface] {
        &self.0.interfaces
    }

    /// Has the plugin check `settings`, a JSON object, and binds them to it.
    pub async fn configure(&self, settings: String, limits: Limits) -> Result<Policy, LoadError> {
        let Compiled { runtime, linked, exports, .. } = &*self.0;
        let check = async |store: &mut Store<Sandbox>, instance: Instance| {
            let plugin = exports.plugin.load(&mut *store, &instance)?;
            match (plugin.call_check_settings(&mut *store, &settings).await?, &exports.slots) {
                (Err(cause), _) => Ok(Err(cause)),
                (Ok(()), None) => Ok(Ok(None)),
                (Ok(()), Some(slots)) => {
                    Ok(slots.load(&mut *store, &instance)?.call_needs(store, &settings).await?.map(Some))
                }
            }
        };
        // A busy moment must not fail a load, which is not retried, so only memory is limited here.
        let wishes = runtime.run(linked, Limits { timeout: Limits::MAX.timeout, ..limits }, check).await?;
        let wishes = wishes.map_err(|cause| LoadError::Settings(one_line(&cause)))?;
        Ok(Policy { plugin: self.clone(), settings, limits, wishes })
    }
}

/// A plugin with settings that it has accepted.
pub struct Policy {
    plugin: Plugin,
    settings: String,
    limits: Limits,
    wishes: Option<slot_planning::Wishes>,
}

impl Policy {
    pub fn plugin(&self) -> &Plugin {
        &self.plugin
    }

    pub fn settings(&self) -> &str {
        &self.settings
    }

    /// The optional input that a slot planner wants.
    pub fn wishes(&self) -> Option<&slot_planning::Wishes> {
        self.wishes.as_ref()
    }

    /// Asks a fresh instance, and checks its answer.
    pub async fn ask<Q: Question>(&self, question: &Q) -> Result<Q::Answer, CallError> {
        let Compiled { runtime, linked, exports, calls, .. } = &*self.plugin.0;
        let export = Q::export(exports).ok_or(CallError::NotExported(Q::INTERFACE))?;
        let call = async |store: &mut Store<Sandbox>, instance: Instance| {
            question.call(export, store, instance, &self.settings).await
        };
        let _turn = tokio::time::timeout(LONGEST_WAIT, calls.acquire()).await.map_err(|_| CallError::Busy)?;
        let outcome = runtime.run(linked, self.limits, call).await?;
        let mut answer = outcome.map_err(|cause| CallError::Declined(one_line(&cause)))?;
        question.check(&answer)?;
        let reason = Q::reason(&mut answer);
        *reason = one_line(reason);
        Ok(answer)
    }
}
