use super::*;
use crate::decide::zone::tests::{OneChange, QUARTER_HOUR};
use crate::id::seeded;
use rand::Rng;
use rand::seq::IndexedRandom;

/// The step as a query takes it. A skipped or repeated local time may be read either way.
fn take(step: &Step<OneChange>, time: Micros, rng: &mut impl Rng) -> Micros {
    match *step {
        Step::ToLocal(zone) => zone.local(time),
        Step::FromLocal(zone) => {
            let readings = [time - zone.before, time - zone.after];
            let true_ones: Vec<_> =
                readings.into_iter().filter(|&t| zone.local(t) == time).collect();
            *true_ones.choose(rng).or(readings.choose(rng)).unwrap()
        }
        Step::Truncate(unit) => unit.around(time).0,
        Step::Lower(length) => time - rng.random_range(0..length),
        Step::Add(micros) => time + micros,
        Step::AddMonths(months) => {
            let (month, day) = (month_of(time), time.div_euclid(DAY) * DAY);
            let same_day = start_of_month(month + months) + day - start_of_month(month);
            same_day.min(start_of_month(month + months + 1) - DAY) + time - day
        }
        Step::Epoch => time.div_euclid(SECOND) + i128::from(POSTGRES_EPOCH),
        Step::Year => 2000 + month_of(time).div_euclid(12),
    }
}

fn random_steps(rng: &mut impl Rng) -> Vec<Step<OneChange>> {
    let mut steps = Vec::new();
    for _ in 0..rng.random_range(1..4) {
        let zone = OneChange::random(rng);
        let on_instant = (!Step::end_on_a_clock(&steps)).then_some(zone);
        let mut part = || rng.random_range(-2..=2);
        let interval = Interval { months: part(), days: part(), micros: part() * QUARTER_HOUR };
        steps.extend(match rng.random_range(0..3) {
            0 => vec![on_instant.map_or(Step::FromLocal(zone), Step::ToLocal)],
            1 => Step::truncation(Unit::NAMES[..10].choose(rng).unwrap().0, on_instant),
            _ => Step::addition(interval, on_instant),
        });
    }
    steps.extend(*[None, None, None, Some(Step::Epoch), Some(Step::Year)].choose(rng).unwrap());
    steps
}

#[test]
fn no_chain_of_steps_loses_an_instant() {
    let mut rng = seeded();
    for _ in 0..30_000 {
        let steps = random_steps(&mut rng);
        let reach = *[200, 9000].choose(&mut rng).unwrap();
        let instant = rng.random_range(-reach..reach) * QUARTER_HOUR - rng.random_range(0..2);
        let result = steps.iter().fold(instant, |time, step| take(step, time, &mut rng));
        let mut margin = || *[0, 1, QUARTER_HOUR, DAY / 2, 2 * DAY].choose(&mut rng).unwrap();
        let (first, last) = Span(result - margin(), result + margin()).before(&steps);
        assert!((first.0..=last.0).contains(&(instant as i64)), "{instant} through {steps:?}");
    }
}

#[test]
fn a_local_month_is_found_to_the_microsecond() {
    let tokyo = OneChange { at: -FAR, before: 0, after: 36 * QUARTER_HOUR };
    let steps = Step::truncation(Unit::Month, Some(tokyo));
    let [march, april] = [2, 3].map(|month| start_of_month(month) - tokyo.after);
    let found = Span(march, april - 1).before(&steps);
    assert_eq!(found, (Instant(march as i64), Instant(april as i64 - 1)));
}

#[test]
fn steps_are_read_back_from_their_words() {
    let mut rng = seeded();
    for step in (0..200).flat_map(|_| random_steps(&mut rng)) {
        let (name, argument) = step.words();
        let text = argument.clone().unwrap_or_default();
        let read =
            Step::from_words(name.as_bytes(), text.as_bytes(), |_| *argument.clone().unwrap_err());
        assert_eq!(read, Some(step));
    }
    for (name, argument) in [("add", "1e9"), ("add months", "9999999999"), ("round", "")] {
        assert_eq!(Step::from_words(name.as_bytes(), argument.as_bytes(), |_| ()), None);
    }
}
