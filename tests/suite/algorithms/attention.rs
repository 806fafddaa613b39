use crate::support::*;
use crate::tiles::{Element, Matrix, on_every_layout, values};
use clsl::algorithms::{Attended, Mask, attention};
use clsl::{Device, Result, bf16, f16};

const HEADS: usize = 2;

/// One head, by the definition.
fn attended([queries, keys, values]: [&Matrix; 3], mask: Mask) -> Matrix {
    let ([count, depth], length) = (queries.shape, keys.shape[0]);
    let scores = queries.times(&keys.transposed()).map(|score| score / (depth as f64).sqrt());
    let weights = (0..count).flat_map(|query| {
        let seen = if mask == Mask::Causal { length - count + query + 1 } else { length };
        let row = &scores.numbers[query * length..][..seen];
        let greatest = row.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = row.iter().map(|score| (score - greatest).exp()).sum();
        (0..length)
            .map(move |key| row.get(key).map_or(0.0, |score| (score - greatest).exp() / total))
    });
    Matrix { shape: scores.shape, numbers: weights.collect() }.times(values)
}

/// The heads lie side by side in each row, as a model's product leaves them. `size` scales the queries.
fn attends<T: Element + Attended>(
    device: &Device,
    sizes @ [count, length, depth, breadth]: [usize; 4],
    (mask, size): (Mask, f64),
    tolerance: f64,
) -> Result<()> {
    println!("{sizes:?}, {mask:?}, of {}", std::any::type_name::<T>());
    let shapes = [[count, depth], [length, depth], [length, breadth]];
    let mut inputs =
        [0, 1, 2].map(|it| Matrix::random([shapes[it][0], HEADS * shapes[it][1]], it as u64));
    inputs[0] = inputs[0].map(|number| number * size);
    let (buffers, mut output) = (
        [inputs[0].upload::<T>(device)?, inputs[1].upload(device)?, inputs[2].upload(device)?],
        device.zeros(HEADS * count * breadth)?,
    );
    let heads =
        |it: usize| buffers[it].shaped([shapes[it][0], HEADS, shapes[it][1]])?.permuted([1, 0, 2]);
    attention(heads(0)?, heads(1)?, heads(2)?, output.shaped_mut([HEADS, count, breadth])?, mask)?;
    let expected = (0..HEADS).flat_map(|head| {
        let own = [0, 1, 2].map(|it| {
            Matrix::new(shapes[it], |row, column| inputs[it].at(row, head * shapes[it][1] + column))
        });
        attended(own.each_ref(), mask).numbers
    });
    for (at, (actual, expected)) in values(&output)?.into_iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "element {at} is {actual}, not {expected}");
    }
    Ok(())
}

#[test]
fn halves_attend_with_and_without_a_mask() {
    on_every_layout(|device| attends::<f16>(device, [70, 70, 32, 32], (Mask::Causal, 0.25), 4e-3));
    on_every_device(|device| attends::<f16>(device, [20, 75, 24, 40], (Mask::None, 0.25), 4e-3));
}

#[test]
fn new_queries_see_the_keys_of_a_cache() {
    on_every_device(|device| {
        attends::<f32>(device, [1, 150, 16, 16], (Mask::Causal, 0.25), 2e-5)?;
        attends::<bf16>(device, [9, 41, 16, 16], (Mask::Causal, 0.25), 3e-2)
    });
}

#[test]
fn long_keys_and_huge_scores_are_right() {
    on_every_device(|device| {
        attends::<f32>(device, [5, 7, 131, 133], (Mask::None, 0.25), 2e-5)?;
        attends::<f32>(device, [5, 40, 16, 16], (Mask::Causal, 2f64.powi(60)), 2e-5)
    });
}

#[test]
fn shapes_that_do_not_meet_are_refused() -> Result<()> {
    let device = Device::host()?;
    let (ones, mut output) = (device.upload(&[1.0f32; 64])?, device.upload(&[7.0f32; 64])?);
    for (shapes, words) in [
        ([[2, 2, 4], [1, 2, 4], [1, 2, 4], [2, 2, 4]], "their batches to have one shape"),
        ([[1, 2, 4], [1, 2, 3], [1, 2, 4], [1, 2, 4]], "queries and keys of one depth"),
        ([[1, 2, 4], [1, 2, 4], [1, 3, 4], [1, 2, 4]], "a value for each key"),
        ([[1, 2, 4], [1, 2, 4], [1, 2, 5], [1, 2, 4]], "`output` to have the shape [1, 2, 5]"),
        ([[1, 2, 4], [1, 0, 4], [1, 0, 4], [1, 2, 4]], "needs a key"),
        ([[1, 3, 4], [1, 2, 4], [1, 2, 4], [1, 3, 4]], "a key for each query"),
    ] {
        let view =
            |it: usize| ones.shaped([4; 3])?.window(shapes[it].map(|length| 0..length.min(4)));
        let wide = ones.slice(..shapes[2].iter().product::<usize>())?;
        let output = output.shaped_mut([4; 3])?.window(shapes[3].map(|length| 0..length))?;
        let error = attention(view(0)?, view(1)?, wide.shaped(shapes[2])?, output, Mask::Causal)
            .unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert_eq!(output.read()?, [7.0; 64]);
    Ok(())
}
