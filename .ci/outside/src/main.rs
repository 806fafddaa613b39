//! Prints a histogram of the numbers below 1,000, and then its shader's SPIR-V. Before that, it makes
//! one of as many zeros as each argument says.

use clsl::{Covering, Device, Shader};

clsl::define_shader! {
    histogram (:compute :use (outside::binning))
        (&uniform (numbers (:array :uint) :storage :read)
                  (bins (:array :uint 16) :storage :read-write)
         &shared (tally (:array :uint 16)))
      (let ((i (x (global-invocation-id)))
            (lane (local-invocation-index)))
        (when (< i (length numbers))
          (atomic-incf (aref tally (bin-of (aref numbers i)))))
        (barrier)
        (atomic-incf (aref bins lane) (aref tally lane)))
}

fn main() -> clsl::Result<()> {
    let device = Device::new()?;
    for count in std::env::args().skip(1).map(|count| count.parse().unwrap()) {
        let (numbers, bins) = (&device.zeros(count)?, &mut device.zeros(16)?);
        device.dispatch(Covering(count), Histogram { numbers, bins })?;
    }
    let numbers = device.upload(&(0..1000).collect::<Vec<u32>>())?;
    let mut bins = device.zeros(16)?;
    device.dispatch(Covering(numbers.len()), Histogram { numbers: &numbers, bins: &mut bins })?;
    println!("{:?}\n{:x?}", bins.read()?, Histogram::SPIRV);
    Ok(())
}
