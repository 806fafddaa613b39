//! Docstrings as rustdoc.

/// Markdown that shows `text` as it is: with no markup, no links and no code to test.
pub fn markdown(text: &str) -> String {
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let lines: Vec<&str> = text.trim().split(['\n', '\r']).map(str::trim_end).collect();
    let margin = lines[1..].iter().filter(|line| !line.is_empty()).map(|line| indent(line)).min();
    let mut markdown = String::new();
    for (index, line) in lines.iter().enumerate() {
        let depth = indent(line).saturating_sub(margin.unwrap_or(0));
        let line = line.trim_start();
        if index > 0 {
            let stands_alone = depth > 0 || line.starts_with(['-', '*']);
            markdown += if stands_alone && !lines[index - 1].is_empty() { "\\\n" } else { "\n" };
        }
        markdown += &"&nbsp;".repeat(depth);
        for character in line.chars() {
            markdown.extend(character.is_ascii_punctuation().then_some('\\'));
            markdown.push(character);
        }
    }
    markdown
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_stays_text() {
        let text = "A <b> [c].\n    ```\n\n        d()\n    - e";
        let expected =
            "A \\<b\\> \\[c\\]\\.\n\\`\\`\\`\n\n&nbsp;&nbsp;&nbsp;&nbsp;d\\(\\)\\\n\\- e";
        assert_eq!(super::markdown(text), expected);
    }
}
