//! Seeded choices, for every sort of world.

use fastrand::Rng;

pub fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Each choice with a chance of one in `one_in`. Seeds that lack some things go deeper into the others.
pub fn some_of<T: Clone>(random: &mut Rng, one_in: u32, choices: &[T]) -> Vec<T> {
    choices.iter().filter(|_| random.u32(..one_in) == 0).cloned().collect()
}
