use super::{in_host_shell, in_shells};

#[test]
fn the_fluid_has_three_streaks_of_dye_on_dark_water() {
    in_shells(crate::support::has_driver, |shell| {
        assert!(shell.run("fluid dye.png 8").ends_with("stirred for 8 steps into dye.png\n"));
        let picture = shell.picture("dye.png");
        assert_eq!(picture.dimensions(), (1280, 720));
        // Where each spoon is after 6 steps, and the channel that is strongest in its dye.
        for (third, channel) in [(0.0f32, 0), (1.0 / 3.0, 1), (2.0 / 3.0, 2)] {
            let angle = std::f32::consts::TAU * third + (1.1 + 0.5 * third) * 0.1;
            let [x, y] = [0.5 + 0.36 * angle.cos(), 0.5 + 0.3 * (2.0 * angle + 4.0 * third).sin()];
            let dye = picture.get_pixel((1280.0 * x) as u32, (720.0 * y) as u32).0;
            assert!(
                dye[channel] > 200 && dye[..3].iter().all(|it| *it <= dye[channel]),
                "spoon {channel} left {dye:?}"
            );
        }
        assert!(picture.get_pixel(640, 20).0[..3].iter().all(|channel| *channel < 20));
    });
}

#[test]
fn the_fluid_takes_a_file_and_a_number() {
    in_host_shell(|shell| {
        shell.refuses("fluid a.png many", "STEPS must be a whole number");
        shell.refuses("fluid a.png 1 2", "usage: fluid [FILE [STEPS]]");
    });
}
