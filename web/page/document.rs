//! The little that the page needs of the browser.

use std::fmt::Display;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, Window};

fn window() -> Window {
    web_sys::window().expect("the page should run in a window")
}

pub fn element(id: &str) -> Element {
    let element = window().document().and_then(|document| document.get_element_by_id(id));
    element.unwrap_or_else(|| panic!("index.html should have an element `{id}`"))
}

pub fn show(id: &str, text: impl Display) {
    element(id).set_text_content(Some(&text.to_string()));
}

/// Waits until the browser wants a frame, and gives the time in seconds.
pub async fn next_frame() -> f64 {
    let frame = js_sys::Promise::new(&mut |resolve, _| {
        window().request_animation_frame(&resolve).expect("a window should have frames");
    });
    let milliseconds = JsFuture::from(frame).await.ok().and_then(|time| time.as_f64());
    milliseconds.expect("a frame should come with its time") / 1000.0
}
