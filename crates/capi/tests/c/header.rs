//! Generates `vline.h`, and checks that the one in the repository is current.

use std::{env, fs};

use regex::bytes::RegexBuilder;

/// How C spells the types of `src/boundary`. The order matters.
const SPELLINGS: &[(&str, &str)] = &[
    (r"Enum<(\w+)>", "$1"),
    (r"OrNull<(\w+(<\w+>)?)>", "$1"),
    (r"Array<Text> ", "const char *const *"),
    (r"\b(Text|FileName) (\w+[,;)])", "const char *$2"),
    (r"\b(In|Array)<(\w+)> ", "const $2 *"),
    (r"New<(\w+)> ", "$1 **"),
    (r"Out<([\w ]+)\*> ", "$1 **"),
    (r"(Out|Fill|Room)<(\w+)> ", "$2 *"),
    (r"\bCount (\w+[,;)])", "size_t $1"),
    (r"\bNanos (\w+[,;)])", "int64_t $1"),
    (r"\bFd (\w+[,;)])", "int $1"),
    (r"\bUser (\w+[,;)])", "void *$1"),
    (r"\b(wl_display|wl_surface|VkSwapchainCreateInfoKHR) \*", "struct $0"),
];

fn generate() -> String {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    let mut text = Vec::new();
    builder.generate().unwrap().write(&mut text);
    for (pattern, spelling) in SPELLINGS {
        let pattern = RegexBuilder::new(pattern).unicode(false).build().unwrap();
        text = pattern.replace_all(&text, spelling.as_bytes()).into_owned();
    }
    fs::read_to_string("preamble.h").unwrap() + "\n" + &String::from_utf8(text).unwrap() + "\n"
}

#[test]
fn the_header_is_current() {
    let generated = generate();
    if env::var_os("VLINE_WRITE_HEADER").is_some() {
        fs::write("include/vline.h", &generated).unwrap();
    }
    let is_current = fs::read_to_string("include/vline.h").unwrap() == generated;
    assert!(is_current, "run: VLINE_WRITE_HEADER=1 cargo test -p vline-capi header");
}
