//! Transactions that no driver reports, and which we know of only by the commands that go past.

#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub enum Declared {
    #[default]
    Nothing,
    Watch,
    Transaction,
}

/// `sql` with a space in place of each string, quoted name and comment.
fn without_text(mut sql: &[u8]) -> Vec<u8> {
    const PAIRS: [(&[u8], &[u8]); 6] =
        [(b"'", b"'"), (b"\"", b"\""), (b"`", b"`"), (b"[", b"]"), (b"--", b"\n"), (b"/*", b"*/")];
    let mut bare = Vec::new();
    while let [first, rest @ ..] = sql {
        let quoted = PAIRS.iter().find_map(|(start, end)| Some((sql.strip_prefix(*start)?, end)));
        let skip = |(inside, end): (&'_ [u8], &&[u8])| {
            inside.windows(end.len()).position(|it| it == *end).map_or(0, |at| inside.len() - at - end.len())
        };
        bare.push(if quoted.is_some() { b' ' } else { *first });
        sql = quoted.map_or(rest, |quoted| &sql[sql.len() - skip(quoted)..]);
    }
    bare
}

impl Declared {
    /// After a Redis command. `is_queued` says that phpredis is still collecting commands.
    pub fn after_redis(self, command: &[u8], is_queued: bool) -> Self {
        let is = |name: &str| command.eq_ignore_ascii_case(name.as_bytes());
        match self {
            _ if is("multi") || is("pipeline") => Self::Transaction,
            _ if (is("exec") || is("discard") || is("close") || is("reset")) && !is_queued => Self::Nothing,
            Self::Nothing if is("watch") => Self::Watch,
            Self::Watch if is("unwatch") => Self::Nothing,
            _ => self,
        }
    }

    /// After a write to a plain socket, in case a Redis client written in PHP made it.
    pub fn after_write(self, bytes: &[u8]) -> Self {
        let mut lines = bytes[..bytes.len().min(32)].split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
        match (lines.next(), lines.next(), lines.next()) {
            (Some([b'*', b'1']), ..) if bytes.len() > b"*1\r\n$7\r\nDISCARD\r\n".len() => self,
            (Some([b'*', ..]), Some([b'$', _]), Some(command)) => self.after_redis(command, false),
            _ => self,
        }
    }

    /// After SQL that succeeded.
    pub fn after_sql(self, sql: &[u8]) -> Self {
        without_text(sql).split(|&byte| byte == b';').fold(self, |declared, statement| {
            let mut words = statement.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            let is = |word: &[u8], name: &str| word.eq_ignore_ascii_case(name.as_bytes());
            match words.next() {
                Some(word) if is(word, "begin") => Self::Transaction,
                Some(word) if is(word, "commit") || is(word, "end") => Self::Nothing,
                Some(word) if is(word, "rollback") && !words.any(|word| is(word, "to")) => Self::Nothing,
                _ => declared,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Declared::{Nothing, Transaction, Watch};

    #[test]
    fn hears_redis_commands_and_not_their_arguments() {
        assert_eq!(Nothing.after_write(b"*1\r\n$5\r\nMULTI\r\n"), Transaction);
        assert_eq!(Nothing.after_write(b"*2\r\n$5\r\nWATCH\r\n$1\r\nk\r\n"), Watch);
        assert_eq!(Nothing.after_write(b"*2\r\n$4\r\nECHO\r\n$5\r\nMULTI\r\n"), Nothing);
        assert_eq!(Nothing.after_write(b"*1\r\n$5\r\nMULTI\r\n*1\r\n$4\r\nEXEC\r\n"), Nothing);
        assert_eq!(Transaction.after_write(b"*1\r\n$7\r\nUNWATCH\r\n"), Transaction);
        assert_eq!(Transaction.after_write(b"*1\r\n$7\r\nDISCARD\r\n"), Nothing);
    }

    #[test]
    fn follows_sql_to_its_last_statement() {
        assert_eq!(Nothing.after_sql(b" begin immediate"), Transaction);
        assert_eq!(Nothing.after_sql(b"BEGIN; DELETE FROM t; COMMIT;"), Nothing);
        assert_eq!(Transaction.after_sql(b"ROLLBACK TO point"), Transaction);
        assert_eq!(Transaction.after_sql(b"ROLLBACK"), Nothing);
        assert_eq!(
            Transaction.after_sql(b"INSERT INTO \"a; end\" VALUES ('it''s; end of it') -- ; commit"),
            Transaction
        );
        assert_eq!(Nothing.after_sql(b"/* first; */ BEGIN"), Transaction);
    }
}
