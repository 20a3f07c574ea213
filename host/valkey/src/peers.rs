//! The reply to `CLUSTER NODES`.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use crate::Slots;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub String);

/// The first eight digits, which are enough for people.
impl fmt::Display for NodeId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.8}", self.0)
    }
}

/// What one node believes about another, or about itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    pub id: NodeId,
    /// None once another node has answered at its address.
    pub ip: Option<IpAddr>,
    /// The node that it replicates.
    pub primary: Option<NodeId>,
    pub is_replica: bool,
    /// Flagged `fail` or `fail?`.
    pub is_suspect: bool,
    pub is_connected: bool,
    /// Of two claims to a slot, the one with the higher epoch wins.
    pub config_epoch: u64,
    pub slots: Slots,
}

/// One node's view of the cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Peers {
    pub myself: Peer,
    pub others: BTreeMap<NodeId, Peer>,
    /// The addresses that it is still shaking hands with.
    pub handshakes: Vec<IpAddr>,
}

impl Peers {
    pub fn all(&self) -> impl Iterator<Item = &Peer> {
        std::iter::once(&self.myself).chain(self.others.values())
    }

    pub fn get(&self, id: &NodeId) -> Option<&Peer> {
        self.others.get(id).or((self.myself.id == *id).then_some(&self.myself))
    }
}

impl FromStr for Peers {
    type Err = String;

    fn from_str(reply: &str) -> Result<Self, String> {
        let (mut myself, mut others, mut handshakes) = (None, BTreeMap::new(), Vec::new());
        for line in reply.lines().filter(|line| !line.trim().is_empty()) {
            let words: Vec<_> = line.split_whitespace().collect();
            let [id, address, flags, primary, _, _, epoch, link, slots @ ..] = words.as_slice() else {
                return Err(format!("too few fields in {line:?}"));
            };
            let has = |flag| flags.split(',').any(|held| held == flag);
            // ip:port@bus[,hostname], where an IPv6 address has colons of its own.
            let ip = address.split('@').next().and_then(|endpoint| endpoint.rsplit_once(':')?.0.parse().ok());
            // `[slot->-id]` marks a manual migration, and says nothing about ownership.
            let slots: Vec<_> = slots.iter().copied().filter(|word| !word.starts_with('[')).collect();
            let peer = Peer {
                id: NodeId((*id).into()),
                ip: ip.filter(|_| !has("noaddr")),
                primary: (*primary != "-").then(|| NodeId((*primary).into())),
                is_replica: has("slave"),
                is_suspect: has("fail") || has("fail?"),
                is_connected: *link == "connected",
                config_epoch: epoch.parse().map_err(|_| format!("{epoch:?} is not an epoch"))?,
                slots: slots.join(" ").parse()?,
            };
            if has("myself") {
                myself = Some(peer);
            } else if has("handshake") {
                handshakes.extend(ip);
            } else {
                others.insert(peer.id.clone(), peer);
            }
        }
        Ok(Self { myself: myself.ok_or("no line is flagged myself")?, others, handshakes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_kind_of_line() {
        let peers: Peers = "\
            aa 10.0.0.1:6379@16379,host.example myself,master - 0 0 3 connected 0-99 200 [5->-bb]\n\
            bb fd00::2:6379@16379 slave,fail? aa 0 1 3 connected\n\
            cc :0@0 master,fail,noaddr - 0 1 2 disconnected 300-399\n\
            dd 10.0.0.4:6379@16379 handshake - 0 0 0 disconnected\n"
            .parse()
            .unwrap();
        let peer = |id: &str| peers.get(&NodeId(id.into())).unwrap();
        assert_eq!((peer("aa").slots.len(), peer("aa").config_epoch, peer("aa").is_suspect), (101, 3, false));
        assert_eq!(
            (peer("bb").ip, peer("bb").primary.as_ref()),
            ("fd00::2".parse().ok(), Some(&peers.myself.id))
        );
        assert!(peer("bb").is_replica && peer("bb").is_suspect);
        assert_eq!((peer("cc").ip, peer("cc").is_connected), (None, false));
        assert_eq!((peers.others.len(), peers.handshakes.len()), (2, 1));
    }

    #[test]
    fn a_reply_that_is_cut_short_is_an_error_not_a_smaller_cluster() {
        assert!("aa 10.0.0.1:6379@16379 myself,master - 0 0 3 connected\nbb 10.0".parse::<Peers>().is_err());
        assert!("".parse::<Peers>().is_err());
    }
}
