use crate::{Context, Millis, Pair, Subject, Timestamp};

fn lookup<'a>(pairs: &'a [Pair], key: &str) -> Option<&'a str> {
    pairs.iter().find(|pair| pair.key == key).map(|pair| pair.value.as_str())
}

impl Subject {
    /// The value of one of the resource's labels.
    pub fn label(&self, key: &str) -> Option<&str> {
        lookup(&self.labels, key)
    }

    /// The value of one of the resource's annotations.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        lookup(&self.annotations, key)
    }
}

impl Context {
    /// The value of a fact, if this host provides it.
    pub fn fact(&self, key: &str) -> Option<&str> {
        lookup(&self.facts, key)
    }

    /// The time since `then`; 0 if another machine's clock put it in the future.
    pub fn since(&self, then: Timestamp) -> Millis {
        self.now.saturating_sub(then)
    }
}
