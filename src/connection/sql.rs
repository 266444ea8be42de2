//! What SQL text does to its connection, as far as neither the server nor the driver says.
//!
//! Strings and comments fool none of it, and every doubt counts as an effect. No parser's tokenizer fits: the
//! text may be binary, and is read on each query.

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Each with whether a backslash escapes a quote, which the server reports.
    #[cfg_attr(not(php_mysqlnd), allow(dead_code))]
    Mysql {
        backslashes: bool,
    },
    Postgres {
        backslashes: bool,
    },
    Sqlite,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a [u8]),
    QuotedName(&'a [u8]),
    Text,
    Symbol(u8),
    /// A string or comment that never ends, so the server may read it otherwise.
    Unclosed,
}

/// What a statement leaves on its connection for later ones.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum SessionEffect {
    None,
    /// A constant setting, which can be repeated on other connections.
    Setting,
    /// A lock, a variable, a temporary table or the like, which only its own connection has.
    Lasting,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// What follows the first `end`.
fn after<'a>(text: &'a [u8], end: &[u8]) -> Option<&'a [u8]> {
    text.windows(end.len()).position(|part| part == end).map(|at| &text[at + end.len()..])
}

/// What follows the closing `quote`. A doubled one is taken for two strings, which comes to the same.
fn after_quote(text: &[u8], quote: u8, backslashes: bool) -> Option<&[u8]> {
    let mut is_escaped = false;
    let ends = |&byte: &u8| {
        let was_escaped = is_escaped;
        is_escaped = backslashes && byte == b'\\' && !was_escaped;
        byte == quote && !was_escaped
    };
    text.iter().position(ends).map(|at| &text[at + 1..])
}

fn after_comment(mut text: &[u8], nests: bool) -> Option<&[u8]> {
    let mut depth = 1;
    while depth > 0 {
        (depth, text) = match text {
            [b'*', b'/', rest @ ..] => (depth - 1, rest),
            [b'/', b'*', rest @ ..] if nests => (depth + 1, rest),
            _ => (depth, text.get(1..)?),
        };
    }
    Some(text)
}

/// The first token, or none for space or a comment, and the rest. `None` if it never ends.
fn split(text: &[u8], dialect: Dialect) -> Option<(Option<Token<'_>>, &[u8])> {
    let (is_mysql, is_postgres) =
        (matches!(dialect, Dialect::Mysql { .. }), matches!(dialect, Dialect::Postgres { .. }));
    let backslashes = matches!(dialect, Dialect::Mysql { backslashes: true } | Dialect::Postgres { backslashes: true });
    let line = |rest| (None, after(rest, b"\n").unwrap_or_default());
    let name = |quote| {
        after_quote(&text[1..], quote, false)
            .map(|rest| (Some(Token::QuotedName(&text[1..text.len() - rest.len() - 1])), rest))
    };
    let tag = |rest: &[u8]| rest.iter().position(|&it| it == b'$' || !is_in_word(it)).filter(|&at| rest[at] == b'$');
    Some(match text {
        [space, rest @ ..] if space.is_ascii_whitespace() => (None, rest),
        [b'-', b'-', rest @ ..] if !is_mysql || rest.first().is_none_or(|&next| next <= b' ') => line(rest),
        [b'#', rest @ ..] if is_mysql => line(rest),
        // MySQL runs what is inside these, after a version number.
        [b'/', b'*', b'!', rest @ ..] | [b'/', b'*', b'M', b'!', rest @ ..] if is_mysql => {
            (None, &rest[rest.iter().take_while(|it| it.is_ascii_digit()).count()..])
        }
        [b'/', b'*', rest @ ..] => (None, after_comment(rest, is_postgres)?),
        [b'e' | b'E', b'\'', rest @ ..] if is_postgres => (Some(Token::Text), after_escape_string(rest)?),
        [quote @ (b'\'' | b'"'), rest @ ..] if *quote == b'\'' || is_mysql => {
            (Some(Token::Text), after_quote(rest, *quote, backslashes)?)
        }
        [quote @ (b'"' | b'`'), ..] if *quote == b'"' || !is_postgres => name(*quote)?,
        [b'[', ..] if !is_mysql && !is_postgres => name(b']')?,
        [b'$', rest @ ..] if is_postgres && let Some(length) = tag(rest) => {
            (Some(Token::Text), after(&rest[length + 1..], &text[..length + 2])?)
        }
        _ => match text.iter().take_while(|&&it| is_in_word(it)).count() {
            0 => (Some(Token::Symbol(*text.first()?)), &text[1..]),
            length => (Some(Token::Word(&text[..length])), &text[length..]),
        },
    })
}

/// In PostgreSQL's `E'...'`, backslashes count also after a doubled quote.
fn after_escape_string(text: &[u8]) -> Option<&[u8]> {
    let mut rest = after_quote(text, b'\'', true)?;
    while let [b'\'', more @ ..] = rest {
        rest = after_quote(more, b'\'', true)?;
    }
    Some(rest)
}

impl Token<'_> {
    /// `words` are in lower case, and separated by spaces.
    fn is(self, words: &str) -> bool {
        matches!(self, Self::Word(own) if words.split(' ').any(|word| own.eq_ignore_ascii_case(word.as_bytes())))
    }

    /// As [`Self::is`], for a function or a schema, whose name may be quoted.
    fn names(self, words: &str) -> bool {
        if let Self::QuotedName(name) = self { Self::Word(name).is(words) } else { self.is(words) }
    }
}

const INSERTING: &str = "insert replace merge call nextval last_insert_id";
const LASTING_NAMES: &str = "get_lock pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock \
    pg_try_advisory_lock_shared set_config setseed sql_calc_found_rows pg_temp";
/// These run code that is given as a string.
const INDIRECT: &str = "do execute";
const LASTING_VERBS: &str = "set use lock flush handler declare prepare listen discard reset xa";

/// One or more statements.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a [u8], pub Dialect);

impl<'a> Text<'a> {
    fn tokens(self) -> impl Iterator<Item = Token<'a>> {
        let Self(mut rest, dialect) = self;
        let next = move || {
            let token;
            (token, rest) =
                split(Some(rest).filter(|rest| !rest.is_empty())?, dialect).unwrap_or((Some(Token::Unclosed), &[]));
            Some(token)
        };
        std::iter::from_fn(next).flatten()
    }

    /// Each token, with the first word of its statement and the token before it there.
    fn in_context(self) -> impl Iterator<Item = [Token<'a>; 3]> {
        const START: Token = Token::Symbol(b';');
        self.tokens().scan([START; 3], |context, token| {
            let [verb, _, last] = *context;
            let is_first = last == START || verb == Token::Symbol(b'(');
            *context = [if is_first { token } else { verb }, last, token];
            Some(*context)
        })
    }

    fn is_one_statement(self) -> bool {
        self.tokens().skip_while(|&token| token != Token::Symbol(b';')).all(|token| token == Token::Symbol(b';'))
            && self.tokens().all(|token| token != Token::Unclosed)
    }

    fn word_is(self, index: usize, words: &str) -> bool {
        self.tokens().nth(index).is_some_and(|token| token.is(words))
    }

    pub fn starts_with_rollback(self) -> bool {
        self.word_is(0, "rollback")
    }

    pub fn starts_with_savepoint(self) -> bool {
        self.word_is(0, "savepoint save")
    }

    /// Whether it is a rollback and no more, of the connection's own transaction.
    pub fn only_rolls_back(self) -> bool {
        self.starts_with_rollback() && !self.word_is(1, "prepared") && self.is_one_statement()
    }

    pub fn may_insert(self) -> bool {
        self.in_context().any(|[verb, _, token]| {
            token.is(INSERTING) || token == verb && verb.is(INDIRECT) || token == Token::Unclosed
        })
    }

    /// Whether a transaction is open once it has succeeded, for a driver that cannot say.
    pub fn leaves_transaction(self, mut is_open: bool) -> bool {
        let mut was_open = is_open;
        for [verb, _, token] in self.in_context() {
            if token == verb {
                was_open = is_open;
                is_open = verb.is("begin") || is_open && !verb.is("commit end rollback");
            } else if verb.is("rollback") && token.is("to") {
                is_open = was_open;
            }
        }
        is_open
    }

    pub fn session_effect(self, is_in_transaction: bool, has_parameters: bool) -> SessionEffect {
        let mut has_lasting_verb = false;
        for [verb, last, token] in self.in_context() {
            let makes_temporary = token.is("temp temporary") && last.is("create into replace global local");
            let sets_variable = token == Token::Symbol(b'@') && (last.is("into") || verb.is("call"))
                || (last, token) == (Token::Symbol(b':'), Token::Symbol(b'='))
                    && matches!(self.1, Dialect::Mysql { .. });
            let loads_code = last == verb && verb.is("load") && !token.is("data");
            if token.names(LASTING_NAMES)
                || makes_temporary
                || sets_variable
                || loads_code
                || token == Token::Unclosed
                || token == verb && verb.is(INDIRECT)
            {
                return SessionEffect::Lasting;
            }
            has_lasting_verb |= token == verb && verb.is(LASTING_VERBS);
        }
        match (has_lasting_verb, is_in_transaction) {
            (false, _) => SessionEffect::None,
            (true, true) if self.ends_with_transaction() => SessionEffect::None,
            (true, false) if !has_parameters && self.is_constant_setting() => SessionEffect::Setting,
            _ => SessionEffect::Lasting,
        }
    }

    fn ends_with_transaction(self) -> bool {
        let is_local = self.word_is(0, "set") && self.word_is(1, "local transaction constraints");
        (is_local || self.word_is(0, "lock") && !self.tokens().any(|token| token.is("read write")))
            && self.is_one_statement()
    }

    fn is_constant_setting(self) -> bool {
        let is_variable = |token: Token| {
            matches!(token, Token::Symbol(b'@' | b'(')) || token.names("autocommit insert_id last_insert_id")
        };
        self.word_is(0, "set use")
            && !self.word_is(1, "transaction global password statement")
            && !self.tokens().any(is_variable)
            && self.is_one_statement()
    }
}

#[cfg(test)]
#[path = "sql_tests.rs"]
mod tests;
