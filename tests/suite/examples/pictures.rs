use super::blur_on_cpu::blurred_texel;
use super::{in_every_shell, in_host_shell, in_shells};
use image::{Rgba, RgbaImage};

#[test]
fn blur_gives_what_the_definition_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let picture = RgbaImage::from_fn(70, 67, |_, _| Rgba(random.u32(..).to_le_bytes()));
    let texels = Vec::from_iter(picture.pixels().map(|pixel| pixel.0));
    in_every_shell(|shell| {
        picture.save(shell.folder.join("noise.png")).unwrap();
        for (line, output, radius) in [
            ("blur noise.png", "noise-blurred.png", 12),
            ("blur noise.png slight.png 1", "slight.png", 1),
        ] {
            shell.run(line);
            let blurred = shell.picture(output);
            assert_eq!(blurred.dimensions(), picture.dimensions());
            for (x, y, Rgba(found)) in blurred.enumerate_pixels().step_by(3) {
                let expected = blurred_texel(&texels, [70, 67], [x as usize, y as usize], radius);
                let is_near = found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1);
                assert!(is_near, "`{line}` gave {found:?} at ({x}, {y}), not {expected:?}");
            }
        }
    });
}

#[test]
fn blur_needs_no_arguments_and_refuses_bad_ones() {
    in_host_shell(|shell| {
        shell.run("blur");
        assert_eq!(shell.picture("test-card-blurred.png").dimensions(), (600, 400));
        shell.write("text.png", "no picture");
        shell.refuses("blur text.png", "cannot read text.png");
        shell.refuses("blur missing.png", "cannot read missing.png");
        shell.refuses("blur test-card-blurred.png out.png 225", "RADIUS may be 224 at most");
        shell.refuses("blur test-card-blurred.png no/out.png 0", "cannot write no/out.png");
    });
}

#[test]
fn smear_shows_the_race_and_its_cure() {
    // The example opens a checked device of its own.
    let is_unchecked = |info: &clsl::DeviceInfo| info.kind != clsl::DeviceKind::Checked;
    in_shells(is_unchecked, |shell| {
        let report = shell.run("smear");
        assert!(report.contains(&format!("atomic-incf kept {}", 16_384 * 96)), "{report}");
        assert!(report.contains("`racy-smear` has a race"), "{report}");
        assert!(report.contains("examples/smear.rs:"), "{report}");

        let picture = shell.picture("smear.png");
        assert_eq!(picture.dimensions(), (3 * 384, 384));
        let green = |panel: u32, i: u32| picture[(panel * 384 + i % 384, i / 384)][1];
        assert!((0..384 * 384).all(|i| green(0, i) <= green(1, i)), "a race only loses light");
        assert!((0..384 * 384).filter(|&i| green(1, i) > 0).count() > 20_000);
    });
}

#[test]
fn particles_follow_a_parabola() {
    in_every_shell(|shell| {
        shell.run("particles 100 sparks.png");
        let picture = shell.picture("sparks.png");
        // From (60, 480) at (2.1, -6.6) a step, gravity stops the rise after 110 steps.
        let (top_x, top_y) = (60 + 231, 480 - 363);
        let has_sparks = |y: u32| (top_x - 10..top_x + 10).any(|x| picture[(x, y)][0] > 100);
        assert!((top_y - 5..top_y + 5).any(has_sparks));
        assert!(!(0..40).any(has_sparks));
        assert_eq!(picture[(450, 330)], Rgba([51, 51, 51, 255]), "the ball");
    });
}

/// The second column of the table that an example prints.
fn losses(printed: &str) -> Vec<f32> {
    let rows = printed.lines().skip(2).map(|line| Vec::from_iter(line.split_whitespace()));
    rows.filter(|row| row.len() == 2).filter_map(|row| row[1].parse().ok()).collect()
}

#[test]
fn gaussians_come_to_look_like_the_picture() {
    let picture = RgbaImage::from_fn(24, 16, |x, y| Rgba([10 * x as u8, 200, 15 * y as u8, 255]));
    in_host_shell(|shell| {
        picture.save(shell.folder.join("ramp.png")).unwrap();
        let losses = losses(&shell.run("gaussians 60 ramp.png fit.png"));
        assert!(losses.len() == 11 && losses[10] < losses[0] / 30.0, "{losses:?}");
        let both = shell.picture("fit.png");
        let miss = |(x, y, wanted): (u32, u32, &Rgba<u8>)| {
            u32::from(wanted[0].abs_diff(both[(24 + x, y)][0]))
        };
        assert!(picture.enumerate_pixels().map(miss).sum::<u32>() < 8 * 24 * 16);
        shell.refuses("gaussians 1 missing.png", "cannot read missing.png");
    });
}

#[test]
fn the_cloth_lands_on_its_target() {
    in_host_shell(|shell| {
        let losses = losses(&shell.run("cloth"));
        assert!(losses[0] > 5.0 && losses[losses.len() - 1] < 0.02, "{losses:?}");
        let picture = shell.picture("cloth.png");
        let is_blue = |(x, y): (u32, u32)| picture[(x, y)] == Rgba([30, 90, 200, 255]);
        assert!((650..750).flat_map(|x| (420..460).map(move |y| (x, y))).any(is_blue));
    });
}
