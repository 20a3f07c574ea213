use super::{Assignment, Cluster, Health, Plan, SLOT_COUNT, Shard, SlotMove, SlotSet};
use crate::Result;

/// Plans the fewest moves that give each shard slots in proportion to its `weight`.
///
/// Draining shards get none. Running moves count as done, so asking again midway changes nothing
/// and no slot moves twice. What involves an unavailable shard is left for later.
pub fn balance(cluster: &Cluster, weight: impl Fn(&Shard) -> f64) -> Result<Plan> {
    let mut accounts: Vec<_> = cluster.shards.iter().map(|shard| Account::open(cluster, shard)).collect();
    set_targets(&mut accounts, weight)?;

    let mut plan = Plan::settled("");
    let mut unowned = SlotSet::new(&cluster.unowned);
    for account in accounts.iter_mut().filter(|account| account.is_available()) {
        let slots = unowned.take_lowest(account.deficit());
        if !slots.is_empty() {
            account.held += slots.len();
            plan.assignments.push(Assignment { shard: account.shard.index, slots: slots.into() });
        }
    }

    let (mut givers, mut takers): (Vec<_>, Vec<_>) = accounts
        .iter_mut()
        .filter(|account| account.is_available())
        .partition(|account| account.surplus() > 0);
    takers.retain(|taker| taker.deficit() > 0);
    for giver in &mut givers {
        for taker in &mut takers {
            let count = giver.surplus().min(taker.deficit());
            if count == 0 || giver.movable.is_empty() {
                continue;
            }
            let slots = giver.movable.take_highest(count);
            giver.held -= slots.len();
            taker.held += slots.len();
            plan.moves.push(SlotMove {
                source: giver.shard.index,
                target: taker.shard.index,
                slots: slots.into(),
            });
        }
    }

    plan.unfinished = accounts.iter().any(|account| account.held != account.target);
    plan.reason = describe(&accounts);
    Ok(plan)
}

struct Account<'a> {
    shard: &'a Shard,
    /// Owned, and not on the way out.
    movable: SlotSet,
    /// What it will own once the running moves and those planned so far have ended.
    held: u32,
    target: u32,
}

impl<'a> Account<'a> {
    fn open(cluster: &Cluster, shard: &'a Shard) -> Self {
        let mut movable = SlotSet::new(&shard.slots);
        let mut arriving = SlotSet::default();
        for migration in cluster.running() {
            if migration.source == shard.index {
                movable = movable.without(&SlotSet::new(&migration.slots));
            } else if migration.target == shard.index {
                arriving = arriving.with(&SlotSet::new(&migration.slots));
            }
        }
        Self { shard, held: movable.with(&arriving).len(), movable: movable.without(&arriving), target: 0 }
    }

    fn is_available(&self) -> bool {
        self.shard.health != Health::Unavailable
    }

    fn surplus(&self) -> u32 {
        self.held.saturating_sub(self.target)
    }

    fn deficit(&self) -> u32 {
        self.target.saturating_sub(self.held)
    }
}

fn set_targets(accounts: &mut [Account], weight: impl Fn(&Shard) -> f64) -> Result<()> {
    let weights: Vec<f64> = accounts
        .iter()
        .map(|account| if account.shard.draining { 0.0 } else { weight(account.shard) })
        .collect();
    let total: f64 = weights.iter().sum();
    if !total.is_finite() || weights.iter().any(|&weight| weight < 0.0) {
        return Err(format!("weights must be finite and not negative, but are {weights:?}"));
    }
    if total == 0.0 {
        return Err("every shard that stays has weight 0, so the slots have nowhere to go".into());
    }

    let mut fractions = Vec::new();
    for (position, (account, weight)) in accounts.iter_mut().zip(weights).enumerate() {
        let share = weight / total * f64::from(SLOT_COUNT);
        account.target = share as u32;
        if share.fract() > 0.0 {
            fractions.push((position, account.surplus() > 0, share.fract()));
        }
    }
    // A share may be rounded either way. Rounding up those who already hold the slot saves a move.
    fractions.sort_by(|a, b| b.1.cmp(&a.1).then(b.2.total_cmp(&a.2)));
    let spare = SLOT_COUNT.saturating_sub(accounts.iter().map(|account| account.target).sum());
    for (position, ..) in fractions.into_iter().take(spare as usize) {
        accounts[position].target += 1;
    }
    Ok(())
}

fn describe(accounts: &[Account]) -> String {
    const SHOWN: usize = 12;
    let staying: Vec<_> = accounts.iter().filter(|account| !account.shard.draining).collect();
    let shares: Vec<_> = staying.iter().take(SHOWN).map(|account| account.target.to_string()).collect();
    let more = if staying.len() > SHOWN { ", …" } else { "" };
    format!("slots per shard should be {}{more}", shares.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{carry_out, cluster, cluster_with, slot_counts, start};

    fn moved(plan: &Plan) -> u32 {
        plan.moves.iter().map(|planned| SlotSet::new(&planned.slots).len()).sum()
    }

    fn random_cluster(random: &mut fastrand::Rng) -> Cluster {
        let shards = random.usize(1..12);
        let mut cluster = cluster_with(&vec![0; shards]);
        let mut left = SlotSet::new(&cluster.unowned);
        while !left.is_empty() {
            let shard = &mut cluster.shards[random.usize(..shards)];
            shard.slots = SlotSet::new(&shard.slots).with(&left.take_lowest(random.u32(1..3000))).into();
        }
        cluster.unowned.clear();
        for shard in &mut cluster.shards[1..] {
            shard.draining = random.u8(..4) == 0;
        }
        cluster
    }

    #[test]
    fn equal_weights_move_the_fewest_slots_that_balance_any_cluster() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let mut cluster = random_cluster(&mut random);
            // The most that can stay put: the largest shards keep the rounded-up shares.
            let mut held: Vec<_> =
                cluster.shards.iter().filter(|s| !s.draining).map(Shard::slot_count).collect();
            held.sort_by(|a, b| b.cmp(a));
            let (share, spare) = (SLOT_COUNT / held.len() as u32, SLOT_COUNT as usize % held.len());
            let staying: u32 =
                held.iter().enumerate().map(|(i, &n)| n.min(share + u32::from(i < spare))).sum();

            let plan = balance(&cluster, |_| 1.0).unwrap();
            assert_eq!(moved(&plan), SLOT_COUNT - staying);
            carry_out(&mut cluster, &plan);
            for shard in &cluster.shards {
                let allowed = if shard.draining { 0..=0 } else { share..=share + 1 };
                assert!(allowed.contains(&shard.slot_count()), "{:?}", slot_counts(&cluster));
            }
        }
    }

    #[test]
    fn asking_again_midway_moves_no_slot_twice_and_then_settles() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let mut cluster = random_cluster(&mut random);
            let weights: Vec<f64> = (0..12).map(|_| f64::from(random.u8(1..9)) / 3.0).collect();
            let plan = |cluster: &Cluster| balance(cluster, |shard| weights[shard.index as usize]).unwrap();
            let needed = moved(&plan(&cluster));
            let mut started = 0;
            loop {
                let mut next = plan(&cluster);
                if next.moves.is_empty() {
                    break;
                }
                next.moves = vec![next.moves.swap_remove(random.usize(..next.moves.len()))];
                started += moved(&next);
                if random.bool() { start(&mut cluster, &next) } else { carry_out(&mut cluster, &next) }
            }
            assert_eq!(started, needed);
            assert!(!plan(&cluster).unfinished);
        }
    }

    #[test]
    fn an_unavailable_shard_is_left_for_later_while_the_others_go_on() {
        let mut cluster = cluster_with(&[8192, 8192, 0, 0]);
        cluster.shards[0].health = Health::Unavailable;
        let plan = balance(&cluster, |_| 1.0).unwrap();
        assert!(plan.unfinished);
        carry_out(&mut cluster, &plan);
        assert_eq!(slot_counts(&cluster), [8192, 4096, 4096, 0]);
    }

    #[test]
    fn weights_that_cannot_share_the_slots_are_errors() {
        for weight in [0.0, -1.0, f64::NAN, f64::MAX] {
            assert!(balance(&cluster(3), |_| weight).is_err(), "{weight}");
        }
    }
}
