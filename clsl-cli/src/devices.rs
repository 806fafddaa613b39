//! `clsl devices`, and the option `--device`.

use anyhow::Result;
use clsl::__private::{Offer, device_named, offers, retarget};
use clsl::{Device, DeviceInfo, Limits};
use clsl_ir::passes::Quirks;
use std::io::Write;

const WIDTH: usize = 100;

/// The device that `--device` names, or else the one that a program would get.
pub fn open(choice: Option<&str>) -> Result<Device> {
    Ok(choice.map_or_else(Device::new, |choice| device_named("--device", choice))?)
}

/// The faults of a device's driver that clsl works round.
pub fn quirks(device: &Device) -> Quirks {
    retarget(device, |_| {}).quirks
}

/// A flag's name as options and JSON spell it, like `subgroup-vote`.
pub fn spelt(flag: &str) -> String {
    flag.to_lowercase().replace('_', "-")
}

pub fn list() -> Result<()> {
    let mut out = std::io::stdout().lock();
    let chosen = Device::new().map(|device| device.info().clone());
    let is_asked_for = std::env::var_os("CLSL_DEVICE").is_some_and(|it| !it.is_empty());
    let mut is_taken = false;
    let mut verdict = |DeviceInfo { name, kind, .. }: &DeviceInfo| match &chosen {
        Ok(it) if (&it.name, it.kind) == (name, *kind) && !is_taken => {
            is_taken = true;
            "chosen".into()
        }
        Ok(_) if is_asked_for => "passed over: CLSL_DEVICE names another".into(),
        Ok(_) if *kind == clsl::DeviceKind::Checked => {
            "passed over: it is for tests, and runs only when asked for".into()
        }
        Ok(it) if kind.is_gpu() || *kind == clsl::DeviceKind::Host => {
            format!("passed over: {} comes first", it.name)
        }
        Ok(_) => "passed over: it is a software driver, and no GPU".into(),
        Err(error) => format!("passed over: {error}"),
    };
    let own = [("host", Device::host()), ("checked", Device::checked())];
    let own = Offer {
        back_end: "no driver",
        devices: Ok(own.map(|(name, it)| (name.into(), it)).into()),
    };
    for Offer { back_end, devices } in offers().into_iter().chain([own]) {
        match &devices {
            Ok(devices) if devices.is_empty() => {
                writeln!(out, "{back_end}: no driver offers a device\n")?
            }
            Ok(_) => {}
            Err(error) => writeln!(out, "{back_end}: {error}\n")?,
        }
        for (name, device) in devices.unwrap_or_default() {
            match device {
                Ok(device) => {
                    writeln!(
                        out,
                        "{} ({back_end})\n  {}",
                        device.info().name,
                        verdict(device.info())
                    )?;
                    describe(&mut out, &device)?;
                }
                Err(error) => {
                    writeln!(out, "{name} ({back_end})\n  passed over: it did not open: {error}\n")?
                }
            }
        }
    }
    Ok(chosen.map(drop)?)
}

fn describe(out: &mut impl Write, device: &Device) -> std::io::Result<()> {
    let info = device.info();
    let names = |names: &mut dyn Iterator<Item = &str>| wrapped(names.map(spelt));
    let mut rows = vec![
        ("kind", format!("{:?}", info.kind)),
        ("subgroup_size", info.subgroup_size.to_string()),
        ("compute_units", info.compute_units.map_or("unknown".into(), |it| it.to_string())),
        ("forward_progress", info.forward_progress.to_string()),
        ("features", names(&mut info.features.iter_names().map(|(name, _)| name))),
        ("lacks", names(&mut (!info.features).iter_names().map(|(name, _)| name))),
        ("matrix_types", names(&mut info.matrix_types.iter_names().map(|(name, _)| name))),
        ("quirks", names(&mut quirks(device).iter_names().map(|(name, _)| name))),
    ];
    macro_rules! limits {
        ($($name:ident)*) => {{
            let Limits { $($name,)* .. } = info.limits;
            rows.extend([$((stringify!($name), format!("{:?}", $name))),*]);
        }};
    }
    limits! {
        max_workgroup_size max_workgroup_invocations max_workgroup_count max_shared_bytes max_local_bytes
        max_uniform_bytes max_buffer_bytes max_binding_bytes binding_alignment max_buffers max_images
        max_image_size_2d max_image_size_3d max_image_layers max_colors
    }
    for (name, value) in rows {
        writeln!(out, "  {name:NAMES$}{}", value.replace('\n', &format!("\n  {:NAMES$}", "")))?;
    }
    writeln!(out)
}

/// The width of the column of names.
const NAMES: usize = 28;

fn wrapped(words: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| 2 + NAMES + line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", &word]),
            None => lines.push(word),
        }
    }
    if lines.is_empty() { "none".into() } else { lines.join("\n") }
}
