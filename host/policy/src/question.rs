//! Ties each input to its interface, its answer and the check of that answer.

use wasmtime::Store;
use wasmtime::component::Instance;

use crate::Interface;
use crate::check::{self, Refusal};
use crate::plugin::Exports;
use crate::sandbox::Sandbox;
use crate::wit::{failure_classification, pods, rollout_timeout, slot_planning};

type Reply<T> = wasmtime::Result<Result<T, String>>;

/// The input of one of the policy interfaces.
pub trait Question: Sync {
    const INTERFACE: Interface;
    type Answer: Send;

    /// Whether the host may act on `answer`.
    fn check(&self, answer: &Self::Answer) -> Result<(), Refusal>;

    #[doc(hidden)]
    type Export: Sync;

    #[doc(hidden)]
    fn export(exports: &Exports) -> Option<&Self::Export>;

    #[doc(hidden)]
    fn call(
        &self,
        export: &Self::Export,
        store: &mut Store<Sandbox>,
        instance: Instance,
        settings: &str,
    ) -> impl Future<Output = Reply<Self::Answer>> + Send;

    #[doc(hidden)]
    fn reason(answer: &mut Self::Answer) -> &mut String;
}

macro_rules! question {
    ($interface:ident: $module:ident::$input:ident => $answer:ty, $field:ident, $call:ident, $check:path) => {
        impl Question for $module::$input {
            const INTERFACE: Interface = Interface::$interface;
            type Answer = $answer;
            type Export = $module::GuestIndices;

            fn check(&self, answer: &$answer) -> Result<(), Refusal> {
                $check(self, answer)
            }

            fn export(exports: &Exports) -> Option<&Self::Export> {
                exports.$field.as_ref()
            }

            async fn call(
                &self,
                export: &Self::Export,
                store: &mut Store<Sandbox>,
                instance: Instance,
                settings: &str,
            ) -> Reply<$answer> {
                export.load(&mut *store, &instance)?.$call(store, self, &settings.into()).await
            }

            fn reason(answer: &mut $answer) -> &mut String {
                &mut answer.reason
            }
        }
    };
}

question!(RolloutTimeout: rollout_timeout::Rollout => rollout_timeout::Judgement,
    timeout, call_judge, check::judgement);
question!(FailureClassification: failure_classification::Failure => pods::Classification,
    classification, call_classify, check::classification);
question!(SlotPlanning: slot_planning::Cluster => slot_planning::Plan,
    slots, call_plan_slots, check::slot_plan);
