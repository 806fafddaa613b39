//! Moving data between the host and the device, and making buffers.

use crate::harness::{Bench, Outcome, check, random_words, wall_time};
use std::hint::black_box;

pub fn run(bench: &Bench) -> Outcome {
    let device = &bench.device;
    let words = random_words(bench.count());
    let mut copy = vec![0; words.len()];
    let memcpy = wall_time(|| {
        black_box(&mut copy).copy_from_slice(&words);
        Ok(())
    })?;
    copy.fill(0);

    let mut buffer = device.zeros(words.len())?;
    let write = wall_time(|| buffer.write(&words).and_then(|()| device.finish()))?;
    let read = wall_time(|| buffer.read_into(&mut copy))?;
    check("what was read back", &copy, &words)?;

    let mebibytes = size_of_val(&*words) as f64 / f64::from(1 << 20);
    for (call, time, bus) in [("write", write, "bus-to-device"), ("read_into", read, "bus-to-host")]
    {
        let case = format!("`{call}` of {mebibytes} MiB");
        let bus = bench.cuda(bus, bench.log2)?;
        let target = |is_slower: bool| is_slower.then_some(1.25);
        bench.report(&case, time, ("one `memcpy`", Some(memcpy), target(bus <= Some(memcpy))));
        bench.report(&case, time, ("the bus, from pinned memory", bus, target(bus > Some(memcpy))));
    }
    let mut second = device.zeros(words.len())?;
    let time = bench.device_time(|| second.copy_from(&buffer))?;
    check("the copy", &second.read()?, &words)?;
    let baseline = ("CUDA's copy", bench.cuda("copy", bench.log2)?, None);
    bench.report(&format!("`copy_from` of {mebibytes} MiB"), time, baseline);
    small_buffers(bench)
}

fn small_buffers(bench: &Bench) -> Outcome {
    const COUNT: u32 = 10_000;
    let device = &bench.device;
    let time = wall_time(|| {
        (0..COUNT).try_for_each(|number| device.upload(&[number; 16]).map(drop))?;
        device.finish()
    })?;
    check("a buffer made after them", &device.zeros::<u32>(16)?.read()?, &[0; 16])?;
    let launch = ("a CUDA launch", bench.cuda("dependent-dispatch", bench.log2)?, None);
    bench.report("`upload` and drop of 64 bytes", time / COUNT, launch);
    Ok(())
}
