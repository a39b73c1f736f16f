use std::{borrow::Cow, rc::Rc};

const MAX_SQL_BYTES: usize = 100_000;
const MAX_PARAMS: usize = 100;
const MAX_VALUE_BYTES: usize = 2_000_000;
const MAX_EXACT_INTEGER: u128 = (1 << 53) - 1;

/// Starts a [`Statement`].
///
/// ```
/// let take_seat = d1q::sql("UPDATE seats SET owner = ?, version = version + 1 WHERE id = ? AND version = ?")
///     .bind("ada")
///     .bind(7)
///     .bind(3)
///     .expect_changes(1);
/// assert_eq!(take_seat.params().len(), 3);
/// ```
pub fn sql(text: impl Into<Cow<'static, str>>) -> Statement {
    Statement { sql: text.into(), params: Vec::new(), expected_changes: None, wants_rows: false }
}

/// One SQL statement and its parameters.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[must_use = "a statement does nothing until it is sent"]
pub struct Statement {
    sql: Cow<'static, str>,
    params: Vec<Value>,
    expected_changes: Option<u32>,
    wants_rows: bool,
}

impl Statement {
    #[inline(never)]
    pub(crate) fn with_params(text: &'static str, params: &[Value]) -> Self {
        Self { params: params.into(), ..sql(text) }
    }

    /// Binds the next parameter.
    pub fn bind(mut self, value: impl Into<Value>) -> Self {
        self.params.push(value.into());
        self
    }

    /// Makes it a conflict, which undoes the statements beside it too, if this write changes another number of rows.
    pub fn expect_changes(mut self, rows: u32) -> Self {
        self.expected_changes = Some(rows);
        self
    }

    /// Asks for the statement's rows in the [`Reply`](super::Reply).
    pub fn with_rows(mut self) -> Self {
        self.wants_rows = true;
        self
    }

    pub(crate) fn without_rows(mut self) -> Self {
        self.wants_rows = false;
        self
    }

    /// The SQL text.
    pub fn sql(&self) -> &str {
        &self.sql
    }

    /// The parameters, in order.
    pub fn params(&self) -> &[Value] {
        &self.params
    }

    /// What [`expect_changes`](Self::expect_changes) set.
    pub fn expected_changes(&self) -> Option<u32> {
        self.expected_changes
    }

    /// Whether [`with_rows`](Self::with_rows) was called.
    pub fn wants_rows(&self) -> bool {
        self.wants_rows
    }

    pub(crate) fn bytes(&self) -> usize {
        self.params.iter().map(Value::bytes).fold(self.sql.len(), usize::saturating_add)
    }

    pub(crate) fn check_all(statements: &[Self]) -> Result<(), String> {
        let mut places = statements.iter().enumerate();
        places.try_for_each(|(place, one)| one.check().map_err(|problem| format!("statements[{place}]: {problem}")))
    }

    /// Says why D1 could not run this statement as meant, before it spoils a batch.
    pub(crate) fn check(&self) -> Result<(), String> {
        if self.sql.len() > MAX_SQL_BYTES {
            return Err(format!("sql is longer than D1's {MAX_SQL_BYTES} bytes"));
        }
        if self.sql.contains('\0') {
            return Err("sql holds a NUL, at which SQLite would stop reading".into());
        }
        if self.params.len() > MAX_PARAMS {
            return Err(format!("params has more than D1's {MAX_PARAMS} values"));
        }
        if self.expected_changes.is_some() {
            super::syntax::check_countable(&self.sql)?;
        }
        self.params.iter().enumerate().try_for_each(|(place, value)| match value {
            Value::Unbindable(why) => Err(format!("params[{place}]: {why}")),
            _ if value.bytes() > MAX_VALUE_BYTES => {
                Err(format!("params[{place}] is over D1's {MAX_VALUE_BYTES} bytes"))
            }
            _ => Ok(()),
        })
    }
}

/// A parameter, as D1 binds it: every number is a REAL.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub enum Value {
    /// NULL.
    Null,
    /// A number. Booleans are 0 and 1.
    Number(f64),
    /// Text.
    Text(Rc<str>),
    /// Bytes.
    Blob(Rc<[u8]>),
    /// Something that D1 would not store faithfully, and why. A statement that holds one is refused.
    Unbindable(String),
}

impl Value {
    fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Blob(bytes) => bytes.len(),
            _ => size_of::<f64>(),
        }
    }
}

impl From<i128> for Value {
    fn from(integer: i128) -> Self {
        if integer.unsigned_abs() > MAX_EXACT_INTEGER {
            return Self::Unbindable(format!("{integer} is beyond 2^53 and cannot be bound exactly; bind it as text"));
        }
        Self::Number(integer as f64)
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value {
            fn from(integer: $integer) -> Self {
                Self::from(integer as i128)
            }
        }
    )*};
}
from_integers!(bool, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        if number.is_finite() { Self::Number(number) } else { Self::Unbindable(format!("{number} is not finite")) }
    }
}

impl From<f32> for Value {
    fn from(number: f32) -> Self {
        f64::from(number).into()
    }
}

impl From<char> for Value {
    fn from(character: char) -> Self {
        character.to_string().into()
    }
}

macro_rules! from_references {
    ($($source:ty),*) => {$(
        impl From<&$source> for Value {
            fn from(source: &$source) -> Self {
                (*source).into()
            }
        }
    )*};
}
from_references!(bool, i8, u8, i16, u16, i32, u32, i64, u64, i128, isize, usize, f32, f64, char, &str);

macro_rules! from_shared {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for Value {
            #[inline(never)]
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}
from_shared!(Text: &str, String, Box<str>, Cow<'_, str>, Rc<str>);
from_shared!(Blob: &[u8], Vec<u8>);

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Vec<u8>> for Value {
    fn from(bytes: &Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl<const N: usize> From<&[u8; N]> for Value {
    fn from(bytes: &[u8; N]) -> Self {
        bytes.as_slice().into()
    }
}

impl<T: Clone + Into<Value>> From<&Option<T>> for Value {
    fn from(value: &Option<T>) -> Self {
        value.clone().into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
