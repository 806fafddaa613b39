//! Holds a gradient against finite differences.

use crate::algorithms::Float;
use crate::algorithms::backward::Wide;
use crate::{Error, Result, Slice};

/// The most elements that are moved one by one.
const MOST_ELEMENTS: usize = 32;
/// The directions along which all move together.
const DIRECTIONS: u64 = 2;
/// The first step, as a part of an element's size, and what each next one is a part of the last.
const FIRST_STEP: f64 = 1.0 / 8.0;
const SHRINK: f64 = 4.0;
/// A difference tells nothing if its error is a greater part than this of the slopes in question.
const MOST_DOUBT: f64 = 0.05;

/// Checks that `gradient` is that of `loss` at `input`, and gives an error that says where it is not.
///
/// It moves up to 32 elements one by one, and then all together in two directions. Each move is made at
/// several sizes, which show how far its difference can be trusted. So `loss` is called some hundreds of
/// times. If rounding hides the slopes, that is an error too. `input` is left as it was.
///
/// ```
/// let device = clsl::Device::new()?;
/// let mut x = device.upload(&[1.0f32, 2.0])?;
/// let loss = |x: &clsl::Slice<f32>| Ok(x.read()?.iter().map(|x| x * x).sum());
/// clsl::check_gradient(&mut x, &device.upload(&[2.0, 4.0])?, loss)?;
/// assert!(clsl::check_gradient(&mut x, &device.upload(&[2.0, 4.1])?, loss).is_err());
/// # Ok::<(), clsl::Error>(())
/// ```
pub fn check_gradient<T: Float<Gradient = T> + Wide>(
    input: &mut Slice<T>,
    gradient: &Slice<T>,
    mut loss: impl FnMut(&Slice<T>) -> Result<T>,
) -> Result<()> {
    crate::__private::check_length(gradient.len(), input.len(), || {
        "the gradient given to `check_gradient`".into()
    })?;
    let (start, gradient) =
        (input.read()?, Vec::from_iter(gradient.read()?.into_iter().map(T::into)));
    let mut loss_at = |point: &[T]| input.write(point).and_then(|()| loss(input)).map(T::into);
    let outcome = compare(&start, &gradient, &mut loss_at);
    input.write(&start).and(outcome)
}

/// A slope along one direction, as the gradient has it and as differences do.
#[derive(Clone, Copy)]
struct Slope {
    claimed: f64,
    measured: f64,
    doubt: f64,
}

fn compare<T: Wide>(
    start: &[T],
    gradient: &[f64],
    loss_at: &mut dyn FnMut(&[T]) -> Result<f64>,
) -> Result<()> {
    let refuse = |why: String| Err(Error::invalid(format!("`check_gradient` finds that {why}")));
    if let Some(index) = gradient.iter().position(|it| !it.is_finite()) {
        return refuse(format!("element {index} of the gradient is {}", gradient[index]));
    }
    let sizes = Vec::from_iter(start.iter().map(|it| (*it).into().abs()));
    let mean = sizes.iter().sum::<f64>() / sizes.len() as f64;
    let size = |index: usize| sizes[index].max(if mean > 0.0 { mean } else { 1.0 });
    let (mut slopes, count) = (Vec::new(), start.len());
    let steepest = (0..count).max_by(|a, b| gradient[*a].abs().total_cmp(&gradient[*b].abs()));
    let sampled = (0..count.min(MOST_ELEMENTS) as u64)
        .map(|it| if count <= MOST_ELEMENTS { it } else { scrambled(it) % count as u64 });
    for index in
        std::collections::BTreeSet::from_iter(sampled.map(|it| it as usize).chain(steepest))
    {
        let direction = |other| if other == index { size(index) } else { 0.0 };
        slopes.push((
            format!("by element {index}"),
            size(index),
            slope(start, gradient, &direction, loss_at)?,
        ));
    }
    for number in 1..=if count > MOST_ELEMENTS { DIRECTIONS } else { 0 } {
        let direction = |index| {
            if scrambled(number << 40 | index as u64) >> 63 == 0 {
                size(index)
            } else {
                -size(index)
            }
        };
        slopes.push((
            "with all the elements moved".into(),
            1.0,
            slope(start, gradient, &direction, loss_at)?,
        ));
    }
    for (what, unit, Slope { claimed, measured, doubt }) in &slopes {
        if (claimed - measured).abs() > 3.0 * doubt + T::EPSILON.sqrt() * claimed.abs() {
            let [claimed, measured, doubt] = [claimed, measured, doubt].map(|it| it / unit);
            return refuse(format!(
                "the gradient is wrong, unless the loss has a kink here: the slope {what} is {measured:.6e}, give or take {doubt:.1e}, and the gradient says {claimed:.6e}"
            ));
        }
    }
    let is_telling = |it: &Slope| it.doubt <= MOST_DOUBT * it.claimed.abs();
    let is_flat = |it: &Slope| it.claimed == 0.0 && it.measured == 0.0 && it.doubt.is_finite();
    if slopes.iter().any(|it| is_telling(&it.2)) || slopes.iter().all(|it| is_flat(&it.2)) {
        return Ok(());
    }
    refuse("differences of this loss tell nothing, since it is too noisy or is no finite number. Try a smaller problem, or `f64`".into())
}

/// Takes central differences at ever smaller steps, and gives the one that its neighbours are nearest to.
fn slope<T: Wide>(
    start: &[T],
    gradient: &[f64],
    direction: &dyn Fn(usize) -> f64,
    loss_at: &mut dyn FnMut(&[T]) -> Result<f64>,
) -> Result<Slope> {
    let (mut all, mut step) = (Vec::<Slope>::new(), FIRST_STEP);
    while step > T::EPSILON.powf(2.0 / 3.0) {
        let moved = |sign: f64| {
            Vec::from_iter(
                (0..)
                    .zip(start)
                    .map(|(index, it)| T::nearest((*it).into() + sign * step * direction(index))),
            )
        };
        let (above, below) = (moved(1.0), moved(-1.0));
        let (high, low) = (loss_at(&above)?, loss_at(&below)?);
        // By the steps as they were rounded.
        let claimed: f64 = above
            .iter()
            .zip(&below)
            .zip(gradient)
            .map(|((a, b), slope)| ((*a).into() - (*b).into()) * slope)
            .sum();
        let [claimed, measured, doubt] =
            [claimed, high - low, T::EPSILON * (high.abs() + low.abs())]
                .map(|it| it / (2.0 * step));
        // The loss is worked in fewer digits than it comes in, and no longer feels the step.
        if high == low && all.len() >= 3 && all.iter().rev().take(3).all(|it| it.measured != 0.0) {
            break;
        }
        all.extend(measured.is_finite().then_some(Slope { claimed, measured, doubt }));
        step /= SHRINK;
    }
    let judged = all.windows(3).map(|three| {
        let [larger, own, smaller] = [0, 1, 2].map(|at| three[at].measured - three[at].claimed);
        // Where rounding plays no part, an error falls with the square of the step.
        let spread = ((larger - own).abs() / SHRINK).max((smaller - own).abs());
        Slope { doubt: three[1].doubt + spread, ..three[1] }
    });
    Ok(judged.min_by(|a, b| a.doubt.total_cmp(&b.doubt)).unwrap_or(Slope {
        claimed: 0.0,
        measured: 0.0,
        doubt: f64::INFINITY,
    }))
}

/// Bits that have nothing to do with those of `number`'s neighbours.
fn scrambled(number: u64) -> u64 {
    std::hash::BuildHasher::hash_one(
        &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
        number,
    )
}
