//! Chooses the folders that bring one skill to every host that needs it, with the least harm and the fewest copies.
//!
//! Say that three hosts need the skill:
//!
//! ```text
//! host   scans
//! A      .a/skills
//! B      .b/skills  .agents/skills
//! C      .c/skills  .agents/skills  .a/skills
//! ```
//!
//! A scans one folder, so that gets a copy, which C sees too. B is left. `.agents/skills` would show C the skill a
//! second time, so B's copy goes in `.b/skills`. Without A, one copy in `.agents/skills` would serve both.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Needs,
    /// It has the item in another form, so a skill would show beside it.
    Served,
    /// The item is turned off for it, or it would ignore a restriction.
    Barred,
    Indifferent,
}

#[derive(Clone, Debug)]
pub struct SkillHost {
    pub role: Role,
    /// These are the numbers of the folders that it scans, with the one that it likes best first.
    pub scans: Vec<usize>,
    pub lists_once: bool,
}

/// Costs are compared in the order of its fields. None of the first four falls when a folder is added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    barred: usize,
    twice: usize,
    beside: usize,
    copies: usize,
    preference_rank: usize,
}

/// `open` are the folders in which we may write, and `kept` those that hold a copy already. The result includes them.
pub fn choose_folders(readers: &[SkillHost], open: &[usize], kept: &[usize]) -> Vec<usize> {
    let mut search = Search { readers, best: None };
    search.explore(&mut kept.to_vec(), open);
    let mut chosen = search.best.map(|(_, chosen)| chosen).unwrap_or_default();
    chosen.sort_unstable();
    chosen
}

struct Search<'a> {
    readers: &'a [SkillHost],
    best: Option<(Cost, Vec<usize>)>,
}

impl<'a> Search<'a> {
    /// Branches only on the folders that would serve several hosts, and those are few.
    fn explore(&mut self, chosen: &mut Vec<usize>, open: &[usize]) {
        let waiting = self.waiting(chosen);
        if waiting.iter().any(|reader| !reader.scans.iter().any(|folder| open.contains(folder))) {
            return;
        }
        let so_far = Cost { preference_rank: 0, ..self.cost(chosen) };
        if self.best.as_ref().is_some_and(|(best, _)| *best <= so_far) {
            return;
        }
        let serves = |folder: &usize| waiting.iter().filter(|reader| reader.scans.contains(folder)).count();
        match open.iter().copied().rev().max_by_key(serves).filter(|folder| serves(folder) > 1) {
            Some(shared) => {
                let others: Vec<usize> = open.iter().copied().filter(|&folder| folder != shared).collect();
                chosen.push(shared);
                self.explore(chosen, &others);
                chosen.pop();
                self.explore(chosen, &others);
            }
            None => self.complete(chosen.clone(), &waiting, open),
        }
    }

    /// No folder serves two of the waiting hosts, so each takes its cheapest.
    fn complete(&mut self, mut chosen: Vec<usize>, waiting: &[&SkillHost], open: &[usize]) {
        for reader in waiting {
            let options: Vec<usize> = reader.scans.iter().copied().filter(|folder| open.contains(folder)).collect();
            chosen.push(match options[..] {
                [only] => only,
                _ => options
                    .iter()
                    .copied()
                    .min_by_key(|&folder| self.cost(&[&chosen[..], &[folder]].concat()))
                    .unwrap_or_default(),
            });
        }
        let cost = self.cost(&chosen);
        if self.best.as_ref().is_none_or(|(best, _)| cost < *best) {
            self.best = Some((cost, chosen));
        }
    }

    fn waiting(&self, chosen: &[usize]) -> Vec<&'a SkillHost> {
        let is_reached = |reader: &SkillHost| reader.scans.iter().any(|folder| chosen.contains(folder));
        self.readers.iter().filter(|reader| reader.role == Role::Needs && !is_reached(reader)).collect()
    }

    fn cost(&self, chosen: &[usize]) -> Cost {
        let mut cost = Cost { copies: chosen.len(), ..Cost::default() };
        for reader in self.readers {
            let mut seen = reader.scans.iter().enumerate().filter(|(_, folder)| chosen.contains(folder));
            let Some((rank, _)) = seen.next() else { continue };
            match reader.role {
                Role::Needs => {
                    cost.twice += if reader.lists_once { 0 } else { seen.count() };
                    cost.preference_rank += rank;
                }
                Role::Served => cost.beside += 1,
                Role::Barred => cost.barred += 1,
                Role::Indifferent => {}
            }
        }
        cost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every host has a folder of its own, and scans some of three shared ones.
    fn readers(random: &mut fastrand::Rng) -> Vec<SkillHost> {
        let reader = |own: usize| SkillHost {
            role: [Role::Needs, Role::Needs, Role::Needs, Role::Served, Role::Barred][random.usize(..5)],
            scans: [own].into_iter().chain((0..3).filter(|_| random.bool())).collect(),
            lists_once: random.bool(),
        };
        (3..9).map(reader).collect()
    }

    #[test]
    fn no_other_choice_of_folders_is_cheaper() {
        let open: Vec<usize> = (0..9).collect();
        for seed in 0..200 {
            let readers = readers(&mut fastrand::Rng::with_seed(seed));
            let search = Search { readers: &readers, best: None };
            let harm = |chosen: &[usize]| Cost { preference_rank: 0, ..search.cost(chosen) };
            let subsets =
                (0..1 << open.len()).map(|bits| open.iter().copied().filter(|bit| bits >> bit & 1 == 1).collect());
            let least = subsets.filter(|set: &Vec<usize>| search.waiting(set).is_empty()).map(|set| harm(&set)).min();
            let chosen = choose_folders(&readers, &open, &[]);
            assert!(search.waiting(&chosen).is_empty(), "seed {seed}");
            assert_eq!(Some(harm(&chosen)), least, "seed {seed}");
        }
    }
}
