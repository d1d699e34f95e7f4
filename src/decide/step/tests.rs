use super::{Rounding::*, Step::*, *};
use crate::decide::zone::tests::{OneChange, QUARTER_HOUR};
use crate::id::seeded;
use rand::Rng;
use rand::seq::IndexedRandom;

/// The step as a query takes it. A skipped or repeated local time may be read either way.
fn take(step: &Step<OneChange>, value: Micros, rng: &mut impl Rng) -> Micros {
    match *step {
        ToLocal(zone) => zone.local(value),
        FromLocal(zone) => {
            let readings = [value - zone.before, value - zone.after];
            let true_ones: Vec<_> =
                readings.into_iter().filter(|&t| zone.local(t) == value).collect();
            *true_ones.choose(rng).or(readings.choose(rng)).unwrap()
        }
        Truncate(unit) => unit.around(value).0,
        Round(Down, unit) => value.div_euclid(unit) * unit,
        Round(Up, unit) => -(-value).div_euclid(unit) * unit,
        Round(Nearest, unit) => {
            (2 * value + unit - rng.random_range(0..2)).div_euclid(2 * unit) * unit
        }
        Round(TowardZero, unit) => value / unit * unit,
        SubtractUpTo(length) => value - rng.random_range(0..length),
        Add(micros) => value + micros,
        AddMonths(months) => {
            let (month, day) = (month_of(value), value.div_euclid(DAY) * DAY);
            let same_day = start_of_month(month + months) + day - start_of_month(month);
            same_day.min(start_of_month(month + months + 1) - DAY) + value - day
        }
        Negate => -value,
        Multiply(factor) => (value as f64 * factor).round() as Micros,
        Approximate(_) => value as f32 as Micros,
        Year => (2000 + month_of(value).div_euclid(12)) * ONE,
    }
}

fn random_steps(rng: &mut impl Rng) -> Vec<Step<OneChange>> {
    let mut steps = Vec::new();
    for _ in 0..rng.random_range(1..6) {
        let (zone, amount) = (OneChange::random(rng), rng.random_range(-2..=2));
        let rounding = *[Down, Up, Nearest, TowardZero].choose(rng).unwrap();
        let choices = [
            ToLocal(zone),
            FromLocal(zone),
            Truncate(*[Unit::Hour, Unit::Day, Unit::Week, Unit::Quarter].choose(rng).unwrap()),
            Round(rounding, *[1, 7, 2 * QUARTER_HOUR, 7 * DAY].choose(rng).unwrap()),
            SubtractUpTo(QUARTER_HOUR),
            Add(amount * QUARTER_HOUR),
            AddMonths(amount),
            Negate,
            Multiply(*[0.001, 0.3, 10.0].choose(rng).unwrap()),
            Approximate(f32::EPSILON.into()),
        ];
        steps.push(*choices.choose(rng).unwrap());
    }
    // Where there are no years before 1.
    let is_near = !steps.iter().any(|step| matches!(step, Multiply(_)));
    steps.extend((is_near && rng.random_bool(0.2)).then_some(Year));
    steps
}

#[test]
fn no_chain_of_steps_loses_an_instant() {
    let mut rng = seeded();
    for _ in 0..30_000 {
        let (steps, reach) = (random_steps(&mut rng), *[200, 9000].choose(&mut rng).unwrap());
        let instant = rng.random_range(-reach..reach) * QUARTER_HOUR - rng.random_range(0..2);
        let result = steps.iter().fold(instant, |value, step| take(step, value, &mut rng));
        let mut margin = || *[0, 1, QUARTER_HOUR, DAY / 2, 2 * DAY].choose(&mut rng).unwrap();
        let (first, last) = Span(result - margin(), result + margin()).preimage(&steps);
        assert!((first.0..=last.0).contains(&(instant as i64)), "{instant} through {steps:?}");
    }
}

#[test]
fn a_local_month_is_found_to_the_microsecond() {
    let tokyo = OneChange { at: -INFINITY, before: 0, after: 36 * QUARTER_HOUR };
    let steps = [ToLocal(tokyo), Truncate(Unit::Month), FromLocal(tokyo)];
    let [march, april] = [2, 3].map(|month| start_of_month(month) - tokyo.after);
    let found = Span(march, april - 1).preimage(&steps);
    assert_eq!(found, (Instant(march as i64), Instant(april as i64 - 1)));
}

#[test]
fn a_comparison_is_strict_only_where_the_number_is_known_exactly() {
    assert_eq!(Span::around(5.0, true).compared(Comparison::Greater), Span(5 * ONE + 1, INFINITY));
    assert!(Span::around(5.0, false).compared(Comparison::Greater).0 < 5 * ONE);
    assert!(Span::around(f64::NAN, false).compared(Comparison::Less).1 >= INFINITY);
}
