//! Runs one task per resource, which makes a pass whenever it is woken or its timer is up.
//!
//! Passes of one resource never overlap, and wake-ups during a pass become one more pass. A task
//! keeps memory of its own between passes, such as open connections, with no lock and no clean-up.

use std::collections::HashMap;
use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use kube::api::ObjectMeta;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, mpsc};
use tracing::Instrument;

use crate::Key;

const CONCURRENT_PASSES: usize = 64;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

/// When the next pass is due, if nothing wakes the resource sooner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Next {
    After(Duration),
    OnChange,
    /// The resource no longer exists, so its memory is dropped.
    Gone,
}

pub trait Reconciler: Send + Sync + 'static {
    const KIND: &str;
    /// Kept between passes. It is lost on a restart, so safety must never depend on it.
    type Memory: Default + Send;
    type Error: Display + Send;

    /// An error is logged, and the pass is retried with a growing delay.
    fn pass(
        &self,
        key: &Key,
        memory: &mut Self::Memory,
    ) -> impl Future<Output = Result<Next, Self::Error>> + Send;
}

/// The handle by which resources are woken. Wake-ups from before [`Queue::start`] are kept.
#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    tasks: Mutex<HashMap<Key, Arc<Alarm>>>,
    newcomers: mpsc::UnboundedSender<Newcomer>,
    unstarted: Mutex<Option<mpsc::UnboundedReceiver<Newcomer>>>,
}

type Alarm = Notify;
type Newcomer = (Key, Arc<Alarm>);

impl Default for Queue {
    fn default() -> Self {
        let (newcomers, unstarted) = mpsc::unbounded_channel();
        Self(Arc::new(Shared { tasks: Mutex::default(), newcomers, unstarted: Mutex::new(Some(unstarted)) }))
    }
}

impl Queue {
    pub fn wake(&self, key: Key) {
        let mut tasks = self.0.tasks.lock();
        if let Some(alarm) = tasks.get(&key) {
            alarm.notify_one();
        } else {
            let alarm = tasks.entry(key.clone()).or_default();
            self.0.newcomers.send((key, Arc::clone(alarm))).ok();
        }
    }

    /// A listener for a [`Cache`](crate::Cache), which wakes the resource that `concerns` names.
    pub fn waker<F: Fn(&ObjectMeta) -> Option<Key>>(&self, concerns: F) -> impl Fn(&ObjectMeta) + use<F> {
        let queue = self.clone();
        move |meta| concerns(meta).into_iter().for_each(|key| queue.wake(key))
    }

    pub fn wake_all(&self) {
        self.0.tasks.lock().values().for_each(|alarm| alarm.notify_one());
    }

    /// Begins making passes. Only the first call has an effect.
    pub fn start<R: Reconciler>(&self, reconciler: R) {
        let Some(mut newcomers) = self.0.unstarted.lock().take() else { return };
        let (queue, shared) = (self.clone(), Arc::new((reconciler, Semaphore::new(CONCURRENT_PASSES))));
        tokio::spawn(async move {
            while let Some((key, alarm)) = newcomers.recv().await {
                let (queue, shared) = (queue.clone(), Arc::clone(&shared));
                let span = tracing::info_span!("pass", kind = R::KIND, resource = %key);
                tokio::spawn(
                    async move { queue.serve(&shared.0, &shared.1, &key, &alarm).await }.instrument(span),
                );
            }
        });
    }

    async fn serve<R: Reconciler>(&self, reconciler: &R, turns: &Semaphore, key: &Key, alarm: &Alarm) {
        let mut memory = R::Memory::default();
        let mut retry = FIRST_RETRY;
        loop {
            let outcome = {
                let _turn = turns.acquire().await;
                // Boxed, so that an idle task does not hold a pass's worth of memory.
                AssertUnwindSafe(Box::pin(reconciler.pass(key, &mut memory))).catch_unwind().await
            };
            let next = match outcome {
                Ok(Ok(next)) => {
                    retry = FIRST_RETRY;
                    next
                }
                Ok(Err(error)) => {
                    tracing::warn!(%error, "a pass failed and will be retried");
                    retry = LONGEST_RETRY.min(retry * 2);
                    Next::After(retry)
                }
                Err(_) => {
                    tracing::error!("a pass panicked and will be retried; please report this");
                    memory = R::Memory::default();
                    Next::After(LONGEST_RETRY)
                }
            };
            match next {
                Next::After(delay) => drop(tokio::time::timeout(delay, alarm.notified()).await),
                Next::OnChange => alarm.notified().await,
                Next::Gone if self.retire(key, alarm) => return,
                Next::Gone => memory = R::Memory::default(),
            }
        }
    }

    /// Under the lock, so that a wake-up either keeps this task or starts a new one.
    fn retire(&self, key: &Key, alarm: &Alarm) -> bool {
        let mut tasks = self.0.tasks.lock();
        alarm.notified().now_or_never().is_none() && tasks.remove(key).is_some()
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    type Outcome = Result<Next, &'static str>;
    type Pass = (String, u32, oneshot::Sender<Outcome>);

    /// Announces each pass with the resource's count of passes, and ends it as told.
    struct Scripted(mpsc::UnboundedSender<Pass>);

    impl Reconciler for Scripted {
        const KIND: &str = "Test";
        type Memory = u32;
        type Error = &'static str;

        async fn pass(&self, key: &Key, passes: &mut u32) -> Outcome {
            *passes += 1;
            let (end, ended) = oneshot::channel();
            self.0.send((key.name.clone(), *passes, end)).unwrap();
            ended.await.expect("the test lets this pass panic")
        }
    }

    fn started() -> (Queue, mpsc::UnboundedReceiver<Pass>) {
        let (queue, (sender, passes)) = (Queue::default(), mpsc::unbounded_channel());
        queue.wake(Key::new("", "a"));
        queue.start(Scripted(sender));
        (queue, passes)
    }

    async fn expect(
        passes: &mut mpsc::UnboundedReceiver<Pass>,
        name: &str,
        count: u32,
    ) -> oneshot::Sender<Outcome> {
        let pass = passes.recv().await.unwrap();
        assert_eq!((pass.0.as_str(), pass.1), (name, count));
        pass.2
    }

    #[tokio::test]
    async fn wake_ups_during_a_pass_become_one_more_and_hold_up_no_other_resource() {
        let (queue, mut passes) = started();
        let first = expect(&mut passes, "a", 1).await;
        ["a", "a", "b"].into_iter().for_each(|name| queue.wake(Key::new("", name)));
        let other = expect(&mut passes, "b", 1).await;
        first.send(Ok(Next::OnChange)).unwrap();
        expect(&mut passes, "a", 2).await.send(Ok(Next::OnChange)).unwrap();
        other.send(Ok(Next::After(Duration::ZERO))).unwrap();
        expect(&mut passes, "b", 2).await.send(Ok(Next::OnChange)).unwrap();
    }

    #[tokio::test]
    async fn a_resource_that_returns_while_it_is_found_gone_starts_afresh() {
        let (queue, mut passes) = started();
        let first = expect(&mut passes, "a", 1).await;
        queue.wake(Key::new("", "a"));
        first.send(Ok(Next::Gone)).unwrap();
        expect(&mut passes, "a", 1).await.send(Ok(Next::Gone)).unwrap();
    }

    #[tokio::test]
    async fn neither_an_error_nor_a_panic_ends_a_resources_passes() {
        let (queue, mut passes) = started();
        expect(&mut passes, "a", 1).await.send(Err("no")).unwrap();
        drop(expect(&mut passes, "a", 2).await);
        queue.wake_all();
        expect(&mut passes, "a", 1).await.send(Ok(Next::Gone)).unwrap();
    }
}
