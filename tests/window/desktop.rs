//! An X server of a test's own, and a client that plays both its user and its window manager.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use x_client::x11rb::protocol::xproto::{self, AtomEnum, ConnectionExt as _, PropMode};
use x_client::x11rb::protocol::xtest::ConnectionExt as _;
use x_client::x11rb::{
    self, connection::Connection, wrapper::ConnectionExt as _, xcb_ffi::XCBConnection,
};

const INSIDE: &str = "CLSL_TEST_INSIDE";

/// Ends its process when it is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn left_out(what: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI may leave nothing out, but lacks {what}");
    let _ = writeln!(std::io::stderr(), "left out: {what}");
}

/// Runs the calling test again in a process of its own, since each has one event loop. There it is true.
pub fn is_alone_with(display: Option<&str>) -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again
        .args(["--exact", std::thread::current().name().unwrap(), "--quiet", "--nocapture"])
        .env(INSIDE, "1");
    again.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET").env_remove("DISPLAY");
    assert!(
        again
            .envs(display.map(|name| ("DISPLAY", name)))
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .status()
            .unwrap()
            .success()
    );
    false
}

pub fn on_a_desktop(test: impl FnOnce(&'static Desktop)) {
    if std::env::var_os(INSIDE).is_some() {
        return test(Box::leak(Box::new(Desktop(XCBConnection::connect(None).unwrap().0))));
    }
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x800x24"]);
    let Ok(mut server) = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(Running)
    else {
        return left_out("the tests of windows, for want of Xvfb");
    };
    let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    is_alone_with(Some(&format!(":{number}")));
}

/// What `attempt` gives, once it gives anything.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Desktop(pub XCBConnection);

impl Desktop {
    fn root(&self) -> u32 {
        self.0.setup().roots[0].root
    }

    fn atom(&self, name: &str) -> u32 {
        self.0.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    pub fn open(&self, [width, height]: [u16; 2]) -> u32 {
        let (id, class) = (self.0.generate_id().unwrap(), xproto::WindowClass::INPUT_OUTPUT);
        self.0
            .create_window(
                0,
                id,
                self.root(),
                0,
                0,
                width,
                height,
                0,
                class,
                0,
                &Default::default(),
            )
            .unwrap();
        self.0.map_window(id).unwrap().check().unwrap();
        id
    }

    pub fn destroy(&self, window: u32) {
        self.0.destroy_window(window).unwrap().check().unwrap();
    }

    /// The window with this title, if it is on the screen.
    pub fn find(&self, title: &str) -> Option<u32> {
        let name = self.atom("_NET_WM_NAME");
        let is_it = |window: u32| {
            let own = self
                .0
                .get_property(false, window, name, AtomEnum::ANY, 0, 256)
                .ok()?
                .reply()
                .ok()?;
            let state = self.0.get_window_attributes(window).ok()?.reply().ok()?.map_state;
            Some(own.value == title.as_bytes() && state == xproto::MapState::VIEWABLE)
        };
        self.0
            .query_tree(self.root())
            .unwrap()
            .reply()
            .unwrap()
            .children
            .into_iter()
            .find(|it| is_it(*it) == Some(true))
    }

    /// The red, green and blue on the screen, at a place in a window.
    pub fn screenshot(&self, window: u32, [x, y]: [i16; 2]) -> [u8; 3] {
        let shot = self
            .0
            .get_image(xproto::ImageFormat::Z_PIXMAP, window, x, y, 1, 1, !0)
            .unwrap()
            .reply()
            .unwrap();
        [shot.data[2], shot.data[1], shot.data[0]]
    }

    pub fn resize(&self, window: u32, [width, height]: [u32; 2]) {
        let size = xproto::ConfigureWindowAux::new().width(width).height(height);
        self.0.configure_window(window, &size).unwrap().check().unwrap();
    }

    pub fn set_minimised(&self, window: u32, is_minimised: bool) {
        let states = Vec::from_iter(is_minimised.then(|| self.atom("_NET_WM_STATE_HIDDEN")));
        let change = self.0.change_property32(
            PropMode::REPLACE,
            window,
            self.atom("_NET_WM_STATE"),
            AtomEnum::ATOM,
            &states,
        );
        change.unwrap().check().unwrap();
    }

    /// As the button in its title bar does.
    pub fn close(&self, window: u32) {
        let words = [self.atom("WM_DELETE_WINDOW"), 0, 0, 0, 0];
        let message = xproto::ClientMessageEvent::new(32, window, self.atom("WM_PROTOCOLS"), words);
        self.0
            .send_event(false, window, xproto::EventMask::NO_EVENT, message)
            .unwrap()
            .check()
            .unwrap();
    }

    fn fake(&self, kind: u8, detail: u8, [x, y]: [i16; 2]) {
        self.0
            .xtest_fake_input(kind, detail, x11rb::CURRENT_TIME, self.root(), x, y, 0)
            .unwrap()
            .check()
            .unwrap();
    }

    /// With no window manager, a window's corner is the screen's.
    pub fn point_at(&self, place: [i16; 2]) {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, place);
    }

    pub fn set_button(&self, button: u8, is_down: bool) {
        self.fake(
            if is_down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT },
            button,
            [0; 2],
        );
    }

    pub fn set_key(&self, window: u32, code: u8, is_down: bool) {
        self.0.set_input_focus(xproto::InputFocus::PARENT, window, x11rb::CURRENT_TIME).unwrap();
        self.fake(
            if is_down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT },
            code,
            [0; 2],
        );
    }
}
