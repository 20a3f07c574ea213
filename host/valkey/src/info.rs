use std::collections::HashMap;

/// The fields of an `INFO` reply.
#[derive(Clone, Debug, Default)]
pub struct Info(HashMap<String, String>);

impl Info {
    pub fn parse(reply: &str) -> Self {
        Self(
            reply
                .lines()
                .filter_map(|line| line.split_once(':'))
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        )
    }

    /// Empty if there is no such field.
    pub fn text(&self, field: &str) -> &str {
        self.0.get(field).map_or("", String::as_str)
    }

    /// None if the field is missing or negative, which is how Valkey says "never" or "unknown".
    pub fn number(&self, field: &str) -> Option<u64> {
        self.text(field).parse().ok()
    }

    pub fn is_replica(&self) -> bool {
        self.text("role") == "slave"
    }

    /// Reading its data from disk, or from a snapshot that its primary sent.
    pub fn is_loading(&self) -> bool {
        self.text("loading") == "1" || self.text("async_loading") == "1"
    }

    /// Receiving a snapshot from its primary.
    pub fn is_syncing(&self) -> bool {
        self.text("master_sync_in_progress") == "1"
    }

    /// A replica that has its primary's data and is receiving its writes.
    pub fn is_linked(&self) -> bool {
        self.text("master_link_status") == "up" && !self.is_syncing() && !self.is_loading()
    }

    /// How long ago a replica lost its primary. None if it has not reached it since it started.
    pub fn seconds_unlinked(&self) -> Option<u64> {
        self.number("master_link_down_since_seconds")
    }

    /// How far it has got in its shard's stream of writes.
    pub fn replication_offset(&self) -> u64 {
        self.number("slave_repl_offset").max(self.number("master_repl_offset")).unwrap_or_default()
    }

    /// Over all databases.
    pub fn keys(&self) -> u64 {
        let count = |stats: &String| stats.strip_prefix("keys=")?.split(',').next()?.parse::<u64>().ok();
        self.0.iter().filter(|(field, _)| field.starts_with("db")).filter_map(|(_, stats)| count(stats)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_replica_that_never_reached_its_primary() {
        let info = Info::parse(
            "# Replication\r\nrole:slave\r\nmaster_link_status:down\r\nmaster_link_down_since_seconds:-1\r\n\r\n\
             # Keyspace\r\ndb0:keys=5,expires=1\r\ndb3:keys=2,expires=0\r\n",
        );
        assert!(info.is_replica() && !info.is_linked());
        assert_eq!((info.seconds_unlinked(), info.keys()), (None, 7));
    }
}
