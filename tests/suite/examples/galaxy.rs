use super::{in_host_shell, in_shells};

#[test]
fn the_galaxy_has_a_bright_warm_core_blue_arms_and_a_dark_sky() {
    in_shells(crate::support::has_driver, |shell| {
        assert!(shell.run("galaxy").ends_with("drew 1000000 particles into galaxy.png\n"));
        let picture = shell.picture("galaxy.png");
        assert_eq!(picture.dimensions(), (1920, 1080));
        let mean = |left, top| {
            let patch = image::imageops::crop_imm(&picture, left, top, 60, 40).to_image();
            image::imageops::thumbnail(&patch, 1, 1).get_pixel(0, 0).0
        };
        let (core, arm, sky) = (mean(910, 460), mean(440, 520), mean(20, 20));
        assert!(core[0] > 220 && core[0] > core[2] + 10, "the core is {core:?}");
        assert!(arm[2] > 60 && arm[2] > arm[0] + 20, "the arm is {arm:?}");
        assert!(sky[..3].iter().all(|&channel| channel < 20), "the sky is {sky:?}");
    });
}

#[test]
fn the_galaxys_kernels_and_its_points_make_the_same_picture() {
    in_shells(crate::support::has_driver, |shell| {
        shell.run("galaxy kernels.png");
        shell.run("galaxy --points points.png");
        // The rasteriser rounds each sum to 16 bits, and a point at a pixel's very edge may fall on either side.
        let [kernels, points] =
            ["kernels.png", "points.png"].map(|name| shell.picture(name).into_raw());
        let unlike = kernels.iter().zip(&points).filter(|(a, b)| a.abs_diff(**b) > 3).count();
        assert!(unlike < points.len() / 400, "{unlike} bytes differ");
    });
}

#[test]
fn the_galaxy_takes_one_file() {
    in_host_shell(|shell| shell.refuses("galaxy a.png b.png", "usage: galaxy [--points] [FILE]"));
}
