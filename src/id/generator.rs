//! New ids, from a seed and a clock that the caller supplies.

use super::ObjectId;

/// Makes ids that never repeat, however the clock behaves.
#[derive(Clone, Copy, Debug)]
pub struct Generator {
    /// The latest second that the clock has shown.
    seconds: u32,
    /// The random field and the counter as one number, so that a counter wrap carries.
    sequence: u64,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { seconds: 0, sequence: seed }
    }

    /// An id above every earlier one from this method; `None` once those run out, in 2106.
    pub fn next(&mut self, now: u32) -> Option<ObjectId> {
        self.advance()?;
        self.seconds = self.seconds.max(now);
        Some(ObjectId::new(self.seconds, self.sequence))
    }

    /// An id of the given second. It shares the sequence with `next`, so the two never collide.
    pub fn next_at(&mut self, seconds: u32) -> Option<ObjectId> {
        self.advance()?;
        Some(ObjectId::new(seconds, self.sequence))
    }

    fn advance(&mut self) -> Option<()> {
        let (sequence, wrapped) = self.sequence.overflowing_add(1);
        // A seed just below 2^64 wraps the random field too; only a later second keeps the order.
        self.seconds = self.seconds.checked_add(wrapped.into())?;
        self.sequence = sequence;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::seeded;
    use rand::Rng;

    #[test]
    fn counter_wraps_into_the_random_field() {
        let mut generator = Generator::new(0x0102_0304_05ff_fffe);
        let [last, first] = [(); 2].map(|()| generator.next(7).unwrap());
        assert_eq!((last.random(), last.counter()), ([1, 2, 3, 4, 5], 0xff_ffff));
        assert_eq!((first.random(), first.counter()), ([1, 2, 3, 4, 6], 0));
        assert_eq!((last.seconds(), first.seconds()), (7, 7));
    }

    #[test]
    fn more_ids_in_a_second_than_the_counter_holds_still_increase() {
        let mut generator = Generator::new(seeded().random());
        let ids = (0..(1 << 24) + 10).map(|_| generator.next(7).unwrap());
        assert!(ids.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_clock_that_steps_back_is_waited_for() {
        let mut generator = Generator::new(1);
        let seconds = [100, 40, 99, 100, 101].map(|now| generator.next(now).unwrap().seconds());
        assert_eq!(seconds, [100, 100, 100, 100, 101]);
    }

    #[test]
    fn a_backfill_does_not_move_the_clock() {
        let mut generator = Generator::new(1);
        let before = generator.next(100).unwrap();
        assert_eq!(generator.next_at(9000).unwrap().seconds(), 9000);
        assert_ne!(generator.next_at(100).unwrap(), before);
        assert_eq!(generator.next(100).unwrap().seconds(), 100);
    }

    #[test]
    fn ids_increase_under_any_clock_and_across_the_end_of_the_sequence() {
        let mut rng = seeded();
        for distance in 0..200 {
            let mut generator = Generator::new(u64::MAX - distance);
            let mut last = ObjectId::MIN;
            for _ in 0..200 {
                if rng.random_bool(0.3) {
                    generator.next_at(rng.random()).unwrap();
                }
                let id = generator.next(rng.random_range(100..104)).unwrap();
                assert!(id > last);
                last = id;
            }
        }
    }

    #[test]
    fn the_highest_id_is_the_last() {
        let mut generator = Generator::new(u64::MAX - 1);
        assert_eq!(generator.next(u32::MAX), Some(ObjectId::MAX));
        assert_eq!(generator.next(u32::MAX), None);
        assert_eq!(generator.next(u32::MAX), None);
    }
}
