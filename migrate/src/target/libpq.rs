//! libpq, so that the target is found and secured exactly as psql would. All values are binary.

use crate::document::lossy;
use crate::rows::column::integer;
use crate::rows::rebuild::Cells;
use pq_sys::*;
use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::Path;
use std::{fmt, ptr};

/// The `COPY` format's signature, flags and empty header extension; and its end.
const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const COPY_TRAILER: &[u8] = &[0xff, 0xff];
const BINARY: c_int = 1;
/// Debian's and Red Hat's psql look here, and the libpq that we bring looks in /tmp.
const PACKAGED_SOCKETS: &str = "/var/run/postgresql";

pub struct Connection(*mut PGconn);
pub struct Rows(*mut PGresult);

// SAFETY: libpq lets any one thread at a time use a connection, and this type is not `Sync`.
unsafe impl Send for Connection {}

/// A value with the OID of its type.
pub struct Parameter<'a>(pub u32, pub Option<Cow<'a, [u8]>>);

#[derive(Debug, Default)]
pub struct Error {
    /// The SQLSTATE. It is empty if the connection failed.
    pub code: String,
    pub message: String,
    pub detail: String,
    /// In characters of the statement that a function ran, from 1.
    pub position: Option<usize>,
}

impl Connection {
    /// The value of `dbname` is what psql's `-d` takes.
    pub fn open(given: &[(&str, String)]) -> Result<Self, Error> {
        let mut options = vec![("fallback_application_name", "objectid-migrate".to_owned())];
        options.extend_from_slice(given);
        options.push(("client_encoding", "UTF8".into()));
        let mut connection = Self::with_options(&options)?;
        // SAFETY: the connection is alive, even if it failed.
        let [port, password] = unsafe { [text(PQport(connection.0)), text(PQpass(connection.0))] };
        let socket = Path::new(PACKAGED_SOCKETS).join(format!(".s.PGSQL.{port}"));
        if connection.has_default_host() && socket.exists() {
            // The password file knows only the default socket as localhost.
            options.extend([("host", PACKAGED_SOCKETS.into()), ("password", password)]);
            connection = Self::with_options(&options)?;
        }
        connection.failure().map_or(Ok(connection), Err)
    }

    fn with_options(options: &[(&str, String)]) -> Result<Self, Error> {
        let texts = options.iter().flat_map(|(key, value)| [c_string(key), c_string(value)]);
        let texts = texts.collect::<Result<Vec<_>, _>>()?;
        let [keys, values] = [0, 1].map(|first| {
            texts
                .iter()
                .skip(first)
                .step_by(2)
                .map(|text| text.as_ptr())
                .chain([ptr::null()])
                .collect::<Vec<_>>()
        });
        // SAFETY: both arrays end in a null, and `texts` outlives the call. A null result, for
        // lack of memory, is a connection that libpq reports as bad.
        Ok(Self(unsafe { PQconnectdbParams(keys.as_ptr(), values.as_ptr(), 1) }))
    }

    /// Whether no argument, variable or service file named a host.
    fn has_default_host(&self) -> bool {
        // SAFETY: the options end at one with no keyword, and are read before they are freed.
        unsafe {
            let options = PQconninfo(self.0);
            let is_default = !options.is_null()
                && text(PQhost(self.0)).starts_with('/')
                && (0..)
                    .map(|place| &*options.add(place))
                    .take_while(|option| !option.keyword.is_null())
                    .all(|option| {
                        !text(option.keyword).starts_with("host") || text(option.val).is_empty()
                    });
            PQconninfoFree(options);
            is_default
        }
    }

    fn failure(&self) -> Option<Error> {
        // SAFETY: the connection is alive.
        (unsafe { PQstatus(self.0) } != ConnStatusType::CONNECTION_OK).then(|| self.last_error())
    }

    fn last_error(&self) -> Error {
        // SAFETY: the connection is alive.
        let message = unsafe { text(PQerrorMessage(self.0)) };
        Error { message: message.trim_end().into(), ..Error::default() }
    }

    /// Takes several statements.
    pub fn run(&self, sql: &str) -> Result<(), Error> {
        let sql = c_string(sql)?;
        // SAFETY: the connection is alive, and the result is ours to free.
        self.checked(Rows(unsafe { PQexec(self.0, sql.as_ptr()) })).map(drop)
    }

    pub fn query(&self, sql: &str, parameters: &[Parameter]) -> Result<Rows, Error> {
        let sql = c_string(sql)?;
        let types: Vec<Oid> = parameters.iter().map(|parameter| parameter.0).collect();
        let (values, lengths): (Vec<*const c_char>, Vec<c_int>) = (parameters.iter())
            .map(|Parameter(_, bytes)| {
                bytes
                    .as_ref()
                    .map_or((ptr::null(), 0), |bytes| (bytes.as_ptr().cast(), bytes.len() as c_int))
            })
            .unzip();
        let count = parameters.len() as c_int;
        let formats = vec![BINARY; parameters.len()];
        // SAFETY: each array has `count` elements, and each value has at least its length.
        self.checked(Rows(unsafe {
            PQexecParams(
                self.0,
                sql.as_ptr(),
                count,
                types.as_ptr(),
                values.as_ptr(),
                lengths.as_ptr(),
                formats.as_ptr(),
                BINARY,
            )
        }))
    }

    /// `table` may have a list of columns. `rows` are in the binary format, with no header.
    pub fn copy(&self, table: &str, rows: &[u8]) -> Result<(), Error> {
        self.run(&format!("COPY {table} FROM STDIN (FORMAT binary)"))?;
        for chunk in [COPY_HEADER].into_iter().chain(rows.chunks(1 << 16)).chain([COPY_TRAILER]) {
            // SAFETY: the chunk has that length. A failure shows in the result below.
            if unsafe { PQputCopyData(self.0, chunk.as_ptr().cast(), chunk.len() as c_int) } != 1 {
                break;
            }
        }
        // SAFETY: the connection is alive, and each result is ours to free. After a `COPY` comes
        // one result, and then a null that makes the connection ready again.
        let [result, _] = unsafe {
            PQputCopyEnd(self.0, ptr::null());
            [Rows(PQgetResult(self.0)), Rows(PQgetResult(self.0))]
        };
        match self.checked(result)?.status() {
            ExecStatusType::PGRES_COMMAND_OK => Ok(()),
            _ => Err(self.last_error()),
        }
    }

    /// Commits if `work` succeeds.
    pub fn transaction<T>(&self, work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
        self.begin()?;
        let result = work();
        let end = self.run(if result.is_ok() { "COMMIT" } else { "ROLLBACK" });
        result.and_then(|value| Ok(end.map(|()| value)?))
    }

    /// An error ends the command or its attempt, and with the connection the transaction.
    pub fn begin(&self) -> Result<(), Error> {
        // A deferred constraint would fail at the commit, where no document can be blamed.
        self.run("BEGIN; SET CONSTRAINTS ALL IMMEDIATE")
    }

    fn checked(&self, result: Rows) -> Result<Rows, Error> {
        if result.status() != ExecStatusType::PGRES_FATAL_ERROR
            && result.status() != ExecStatusType::PGRES_BAD_RESPONSE
        {
            return Ok(result);
        }
        // SAFETY: libpq takes a null result here too.
        let field = |name: u8| unsafe { text(PQresultErrorField(result.0, name.into())) };
        Err(match field(b'C') {
            code if code.is_empty() => self.last_error(),
            code => Error {
                code,
                message: field(b'M'),
                detail: field(b'D'),
                position: field(b'p').parse().ok(),
            },
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: nothing uses it afterwards. Results outlive their connection.
        unsafe { PQfinish(self.0) }
    }
}

impl Rows {
    fn status(&self) -> ExecStatusType {
        // SAFETY: the result is alive, or null, which counts as a fatal error.
        unsafe { PQresultStatus(self.0) }
    }

    pub fn len(&self) -> usize {
        // SAFETY: the result is alive.
        unsafe { PQntuples(self.0) as usize }
    }

    pub fn optional_text(&self, row: usize, column: usize) -> Option<String> {
        self.cell(row, column).map(|cell| lossy(cell).into_owned())
    }

    pub fn text(&self, row: usize, column: usize) -> String {
        self.optional_text(row, column).unwrap_or_default()
    }

    pub fn integer(&self, row: usize, column: usize) -> i64 {
        self.cell(row, column).map_or(0, integer)
    }

    pub fn boolean(&self, row: usize, column: usize) -> bool {
        self.cell(row, column) == Some(&[1])
    }

    pub fn texts(&self) -> Vec<String> {
        (0..self.len()).map(|row| self.text(row, 0)).collect()
    }
}

impl Cells for Rows {
    fn count(&self) -> usize {
        self.len()
    }

    fn cell(&self, row: usize, column: usize) -> Option<&[u8]> {
        let (row, column) = (row as c_int, column as c_int);
        // SAFETY: libpq checks the place, and calls a value outside the result null. Any other
        // has that many bytes, which live as long as the result.
        unsafe {
            match PQgetlength(self.0, row, column) {
                0 if PQgetisnull(self.0, row, column) == 1 => None,
                len => Some(std::slice::from_raw_parts(
                    PQgetvalue(self.0, row, column).cast(),
                    len as usize,
                )),
            }
        }
    }
}

impl Drop for Rows {
    fn drop(&mut self) {
        // SAFETY: no cell outlives `self`, and libpq takes a null.
        unsafe { PQclear(self.0) }
    }
}

impl<'a> From<&'a str> for Parameter<'a> {
    fn from(text: &'a str) -> Self {
        Some(text).into()
    }
}

impl<'a> From<&'a String> for Parameter<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl<'a> From<Option<&'a str>> for Parameter<'a> {
    fn from(text: Option<&'a str>) -> Self {
        Self(Self::TEXT, text.map(|text| text.as_bytes().into()))
    }
}

impl<'a> From<Option<&'a [u8]>> for Parameter<'a> {
    fn from(bytes: Option<&'a [u8]>) -> Self {
        Self(Self::BYTEA, bytes.map(Cow::from))
    }
}

impl From<u64> for Parameter<'_> {
    fn from(number: u64) -> Self {
        Self(Self::INT8, Some(number.to_be_bytes().to_vec().into()))
    }
}

impl Parameter<'_> {
    const BYTEA: u32 = 17;
    const INT8: u32 = 20;
    pub const TEXT: u32 = 25;
}

impl Error {
    /// A lost connection, a server that stops or starts, a deadlock, or a failover to a standby.
    pub fn is_transient(&self) -> bool {
        self.code.is_empty()
            || ["08", "57P", "40", "25006", "53300"]
                .iter()
                .any(|class| self.code.starts_with(class))
    }

    /// Bad data, a constraint, a limit, or a trigger's own error.
    pub fn is_about_a_row(&self) -> bool {
        ["22", "23", "54", "P0"].iter().any(|class| self.code.starts_with(class))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, " ({})", self.detail) }
    }
}

impl std::error::Error for Error {}

fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error {
        code: "42601".into(),
        message: "SQL cannot have a NUL".into(),
        ..Error::default()
    })
}

/// # Safety
/// `pointer` is null, or a C string that is alive.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: as the caller promises.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}
