//! Following Redis's transactions, of which no reply tells.

use super::transaction::Declared;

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
}
