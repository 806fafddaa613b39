//! GPT-2 in plain Rust, with random weights. The benchmarks use it too.

use super::model::Config;
use rayon::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};

type Rows = Vec<Vec<f32>>;

/// The same numbers for a name each time. `f16` holds them exactly.
pub fn tensor(name: &str, shape: &[usize]) -> Vec<f32> {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    let mut random = fastrand::Rng::with_seed(hasher.finish());
    let scale = if let [inputs, _] = shape { 2.0 / (*inputs as f32).sqrt() } else { 1.0 };
    let number = |_| clsl::f16::from_f32(scale * (2.0 * random.f32() - 1.0)).to_f32();
    (0..shape.iter().product()).map(number).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: &mut [f32], scale: f32, terms: &[f32]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += scale * term);
}

fn linear(name: &str, rows: &Rows, outputs: usize) -> Rows {
    let weights = tensor(&format!("{name}.weight"), &[rows[0].len(), outputs]);
    let mut sums = vec![tensor(&format!("{name}.bias"), &[outputs]); rows.len()];
    sums.par_iter_mut().zip(rows).for_each(|(sum, row)| {
        row.iter().zip(weights.chunks(outputs)).for_each(|(&x, weights)| add(sum, x, weights));
    });
    sums
}

fn norm(name: &str, rows: &Rows, epsilon: f32) -> Rows {
    let width = rows[0].len();
    let [gain, bias] = ["weight", "bias"].map(|part| tensor(&format!("{name}.{part}"), &[width]));
    let normal = |row: &Vec<f32>| {
        let mean = row.iter().sum::<f32>() / width as f32;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / width as f32;
        (0..width)
            .map(|at| (row[at] - mean) / (variance + epsilon).sqrt() * gain[at] + bias[at])
            .collect()
    };
    rows.iter().map(normal).collect()
}

fn attend(parts: &Rows, Config { width, heads, .. }: Config) -> Rows {
    let depth = width / heads;
    let mix = |token: usize| {
        let mut mixed = vec![0.0; width];
        for (head, mixed) in mixed.chunks_mut(depth).enumerate() {
            let part =
                |token: usize, part: usize| &parts[token][part * width + head * depth..][..depth];
            let weight = |seen| (dot(part(token, 0), part(seen, 1)) / (depth as f32).sqrt()).exp();
            let total: f32 = (0..=token).map(weight).sum();
            (0..=token).for_each(|seen| add(mixed, weight(seen) / total, part(seen, 2)));
        }
        mixed
    };
    (0..parts.len()).into_par_iter().map(mix).collect()
}

/// The logits that follow each of the `last` so many `tokens`.
pub fn logits(config: Config, tokens: &[u32], last: usize) -> Rows {
    let Config { words, context, layers, width, inner, epsilon, .. } = config;
    let (table, places) =
        (tensor("wte.weight", &[words, width]), tensor("wpe.weight", &[context, width]));
    let mut stream = Vec::from_iter(places.chunks(width).take(tokens.len()).map(Vec::from));
    for (row, &token) in stream.iter_mut().zip(tokens) {
        add(row, 1.0, &table[token as usize * width..]);
    }
    let gelu = |x: f32| {
        0.5 * x * (1.0 + (std::f32::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
    };
    for layer in 0..layers {
        let name = |part| format!("h.{layer}.{part}");
        let parts = linear(&name("attn.c_attn"), &norm(&name("ln_1"), &stream, epsilon), 3 * width);
        let joined = linear(&name("attn.c_proj"), &attend(&parts, config), width);
        stream.iter_mut().zip(joined).for_each(|(row, terms)| add(row, 1.0, &terms));
        let mut wide = linear(&name("mlp.c_fc"), &norm(&name("ln_2"), &stream, epsilon), inner);
        wide.iter_mut().flatten().for_each(|x| *x = gelu(*x));
        let narrow = linear(&name("mlp.c_proj"), &wide, width);
        stream.iter_mut().zip(narrow).for_each(|(row, terms)| add(row, 1.0, &terms));
    }
    let normal = norm("ln_f", &stream.split_off(tokens.len() - last), epsilon);
    normal.iter().map(|row| table.chunks(width).map(|word| dot(row, word)).collect()).collect()
}
