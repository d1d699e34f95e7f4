//! A file of Extended JSON documents: one after another or in an array, on any number of lines.

use crate::document::{Builder, Document, MAX_SIZE, Value, extended_json, lossy};
use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;

const CHUNK: usize = 1 << 20;
/// A document can be many times as long in JSON as in BSON.
const MAX_TEXT: usize = 2 * MAX_SIZE;
/// An error this near the end of what was read may only mean that a token was cut.
const LONGEST_TOKEN: usize = "\\ud83d\\ude00".len();
const SHELL_WORDS: [&str; 9] =
    ["ObjectId(", "ISODate(", "Number", "Long(", "BinData(", "UUID(", "Timestamp(", "new ", "_id"];

pub fn each(file: impl Read, mut each: impl FnMut(Document) -> bool) -> Result<()> {
    // PowerShell's > writes UTF-16, with a mark in front.
    let file = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut text = Text { file, bytes: Vec::new(), place: 0, lines_before: 0, is_whole: false };
    let (mut out, mut is_in_array) = (Builder::default(), false);
    loop {
        let rest = &text.bytes[text.place..];
        match rest.first() {
            None if !text.is_whole => text.read_more()?,
            None if is_in_array => bail!("line {}: the file ends too soon", text.line(0)),
            None => return Ok(()),
            Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => text.place += 1,
            Some(bracket) if *bracket == b"[]"[usize::from(is_in_array)] => {
                (is_in_array, text.place) = (!is_in_array, text.place + 1);
            }
            Some(_) => {
                out.bytes.clear();
                let start = out.open();
                match extended_json::parse(rest, &mut out, b"") {
                    Ok(len) => {
                        out.close(start);
                        let Some(Value::Document(document)) = out.closed(start).values().next()
                        else {
                            bail!(
                                "line {}: {:.60} is not a document",
                                text.line(0),
                                lossy(&rest[..len.min(240)])
                            );
                        };
                        if document.0.len() > MAX_SIZE {
                            bail!("line {}: the document is larger than 64 MB", text.line(0));
                        } else if let Err(why) = document.check(0) {
                            bail!("line {}: the document {why}", text.line(0));
                        } else if !each(document) {
                            return Ok(());
                        }
                        text.place += len;
                    }
                    Err(error)
                        if text.is_whole
                            || error.offset + LONGEST_TOKEN < rest.len() && !error.is_cut =>
                    {
                        bail!("line {}: {}", text.line(error.offset), cause(&error, rest));
                    }
                    Err(_) if rest.len() >= MAX_TEXT => {
                        bail!("line {}: the document has more than 128 MB of text", text.line(0))
                    }
                    Err(_) => text.read_more()?,
                }
            }
        }
    }
}

struct Text<R> {
    file: R,
    bytes: Vec<u8>,
    /// What is before it has been parsed.
    place: usize,
    lines_before: usize,
    is_whole: bool,
}

impl<R: Read> Text<R> {
    /// Doubles what is left, so that a long document is parsed only a few times.
    fn read_more(&mut self) -> Result<()> {
        self.lines_before = self.line(0) - 1;
        self.bytes.drain(..std::mem::take(&mut self.place));
        let wanted = self.bytes.len().max(CHUNK);
        match (&mut self.file).take(wanted as u64).read_to_end(&mut self.bytes) {
            Ok(len) => self.is_whole = len < wanted,
            Err(error) => bail!("line {}: {error}", self.line(self.bytes.len())),
        }
        Ok(())
    }

    fn line(&self, offset: usize) -> usize {
        let before = &self.bytes[..self.bytes.len().min(self.place + offset)];
        1 + self.lines_before + before.iter().filter(|byte| **byte == b'\n').count()
    }
}

fn cause(error: &extended_json::Error, text: &[u8]) -> String {
    let at = &text[error.offset.min(text.len())..];
    // The parser takes the first letters of some for the start of null, NaN or Infinity.
    let near = lossy(&text[error.offset.saturating_sub(1).min(text.len())..][..(at.len()).min(40)]);
    if error.is_cut {
        "the file ends too soon".into()
    } else if SHELL_WORDS.iter().any(|word| near.find(word).is_some_and(|place| place < 2)) {
        "this is the shell's format. Import it with mongoimport --legacy, and export that".into()
    } else if at.starts_with(&[0]) || error.message.contains("unicode code point") {
        "this is not UTF-8. Convert the file, for example with iconv -f WINDOWS-1252 -t UTF-8"
            .into()
    } else {
        format!(
            "{}, at {:?}",
            error.message,
            lossy(&at[..at.len().min(40)]).lines().next().unwrap_or("")
        )
    }
}
