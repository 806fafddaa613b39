//! `Window`, as its user and a window manager treat it.

use super::desktop::{is_alone_with, on_a_desktop};
use super::*;
use clsl::{Error, Key, Rgba8, Window};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[test]
fn a_window_shows_frames_through_resizing_and_minimising_until_it_is_closed() {
    on_a_desktop(|desktop| {
        for device in &devices() {
            let image = quarters::<Rgba8>(device, |[red, green, blue]| [red, green, blue, 255]);
            let mut window = Window::new(device, "Ünder \"test\"", [120, 80]).unwrap();
            let id = eventually("the window appeared", || desktop.find("Ünder \"test\""));
            let frame = |window: &mut Window| {
                let input = window.next_frame().unwrap();
                window.present(&image).unwrap();
                input
            };
            assert_eq!(frame(&mut window).size, [120, 80]);
            assert_shows(desktop, id, [120, 80], || _ = frame(&mut window));
            let error = Window::new(device, "Second", [8, 8]).unwrap_err().to_string();
            assert!(error.contains("one `Window` at a time"), "{error}");

            desktop.resize(id, [64, 300]);
            assert_shows(desktop, id, [64, 300], || _ = frame(&mut window));
            assert_eq!(frame(&mut window).size, [64, 300]);

            desktop.set_minimised(id, true);
            let is_restored = AtomicBool::new(false);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    std::thread::sleep(std::time::Duration::from_millis(300));
                    is_restored.store(true, SeqCst);
                    desktop.set_minimised(id, false);
                });
                frame(&mut window);
                assert!(is_restored.load(SeqCst), "a frame began while the window was minimised");
            });

            window.set_title("Renamed");
            eventually("the title changed", || window.next_frame().and(desktop.find("Renamed")));
            desktop.close(id);
            eventually("the frames ended", || window.next_frame().is_none().then_some(()));
            drop(window);
            eventually("the window went", || desktop.find("Renamed").is_none().then_some(()));
        }
    });
}

#[test]
fn a_window_hears_the_mouse_and_the_keys() {
    const SPACE: u8 = 65;
    on_a_desktop(|desktop| {
        let Some(device) = devices().pop() else { return };
        let mut window = Window::new(&device, "Ears", [120, 80]).unwrap();
        let id = eventually("the window appeared", || desktop.find("Ears"));
        let mut until = |what, holds: &dyn Fn(&clsl::Input) -> bool| {
            eventually(what, || window.next_frame().filter(holds))
        };
        desktop.point_at([10, 20]);
        until("the pointer came", &|it| it.pointer == [10.0, 20.0]);
        desktop.set_button(1, true);
        assert_eq!(
            until("the button went down", &|it| it.buttons[0]).buttons,
            [true, false, false]
        );
        desktop.point_at([40, 15]);
        let input = until("the pointer moved", &|it| it.pointer == [40.0, 15.0]);
        assert_eq!((input.motion, input.buttons[0]), ([30.0, -5.0], true));
        desktop.set_button(1, false);
        assert_eq!(until("the button came up", &|it| !it.buttons[0]).motion, [0.0; 2]);
        [true, false].into_iter().for_each(|is_down| desktop.set_button(4, is_down));
        until("the wheel turned", &|it| it.scroll > 0.0);
        desktop.set_key(id, SPACE, true);
        assert!(until("the key went down", &|it| it.was_pressed(Key::Space)).is_held(Key::Space));
        desktop.set_key(id, SPACE, false);
        let last = until("the key came up", &|it| !it.is_held(Key::Space));
        assert!(last.time >= last.interval && last.interval > 0.0);
    });
}

#[test]
fn with_no_display_it_says_so_each_time() {
    if is_alone_with(None) {
        let device = Device::host().unwrap();
        for _ in 0..2 {
            let error = Window::new(&device, "Nowhere", [8, 8]).unwrap_err();
            assert!(matches!(error, Error::NoDisplay { .. }));
            assert!(
                error.to_string().starts_with("there is no display to open a window on: neither"),
                "{error}"
            );
        }
        assert!(
            Window::new(&device, "Flat", [8, 0])
                .unwrap_err()
                .to_string()
                .contains("a window's sides are from 1")
        );
    }
}
