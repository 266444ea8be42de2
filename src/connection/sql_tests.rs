use super::SessionEffect::{Lasting, None as Nothing, Setting};
use super::{Dialect, Text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MYSQL: Dialect = Dialect::Mysql { backslashes: true };
const POSTGRES: Dialect = Dialect::Postgres { backslashes: false };

fn text(sql: &str, dialect: Dialect) -> Text<'_> {
    Text(sql.as_bytes(), dialect)
}

#[test]
fn finds_what_stays_on_a_connection() {
    for (sql, dialect, effect) in [
        ("INSERT INTO notes VALUES ('Fragile; do not drop')", MYSQL, Nothing),
        (r"SELECT 'it\'s; set it' # ; lock", MYSQL, Nothing),
        (r"SELECT 'a\'; SET @a = 1", Dialect::Mysql { backslashes: false }, Lasting),
        (r"SELECT 'a\'; LISTEN a", POSTGRES, Lasting),
        (r"SELECT E'a''\'; listen a', $x$ $$; listen $x$, $1 /* /* */ ; listen */", POSTGRES, Nothing),
        ("SELECT 1--1; USE other", MYSQL, Lasting),
        ("/* first */ SET time_zone = '+01:00';", MYSQL, Setting),
        ("SET statement_timeout = '1s'", POSTGRES, Setting),
        ("/*!40101 SET @old = 1 */", MYSQL, Lasting),
        ("SET autocommit = 0", MYSQL, Lasting),
        ("SELECT @a := 1", MYSQL, Lasting),
        ("UPDATE t SET a = 1", MYSQL, Nothing),
        ("CREATE /* x */ TEMPORARY TABLE t (a INT)", MYSQL, Lasting),
        (r#"SELECT * FROM "pg_temp".t"#, POSTGRES, Lasting),
        ("LOAD DATA INFILE 'a' INTO TABLE t", MYSQL, Nothing),
        ("EXECUTE IMMEDIATE 'USE other'", MYSQL, Lasting),
        ("SELECT 'never closed", MYSQL, Lasting),
    ] {
        assert_eq!(text(sql, dialect).session_effect(false, false), effect, "{sql}");
    }
    assert_eq!(text("SET LOCAL role = 'a;b'", POSTGRES).session_effect(true, false), Nothing);
    assert_eq!(text("LOCK TABLES t WRITE", MYSQL).session_effect(true, false), Lasting);
    assert_eq!(text("SET NAMES ?", MYSQL).session_effect(false, true), Lasting);
}

#[test]
fn finds_inserts_and_rollbacks() {
    assert!(!text("SELECT 'insert' -- insert", POSTGRES).may_insert());
    assert!(text("WITH a AS (INSERT INTO t DEFAULT VALUES) SELECT 1", POSTGRES).may_insert());
    assert!(text("DO $$ BEGIN INSERT INTO t DEFAULT VALUES; END $$", POSTGRES).may_insert());
    assert!(text(" /* why */ ROLLBACK TO SAVEPOINT \"a;b\";", POSTGRES).only_rolls_back());
    assert!(!text("ROLLBACK; DELETE FROM t", POSTGRES).only_rolls_back());
    assert!(!text("ROLLBACK PREPARED 'a'", POSTGRES).only_rolls_back());
    assert!(text("-- nested\nSAVEPOINT a", MYSQL).starts_with_savepoint());
}

#[test]
fn follows_a_transaction_to_the_last_statement() {
    let leaves = |was_open, sql| text(sql, Dialect::Other).leaves_transaction(was_open);
    assert!(leaves(false, " begin immediate") && leaves(false, "/* first; */ BEGIN"));
    assert!(!leaves(false, "BEGIN; DELETE FROM t; COMMIT;") && !leaves(true, "ROLLBACK"));
    assert!(leaves(true, "ROLLBACK TO point"));
    assert!(leaves(true, "INSERT INTO \"a; end\" VALUES ('it''s; end of it') -- ; commit"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn no_string_has_an_effect(parts in prop::collection::vec("set |do |insert |[;'\"`$#@\\\\\n]|/\\*|\\*/|--|get_lock", 0..12)) {
        let content = parts.concat();
        for (dialect, escaped) in [(MYSQL, content.replace('\\', r"\\")), (POSTGRES, content.clone()), (Dialect::Sqlite, content.clone())] {
            let sql = format!("SELECT '{}'", escaped.replace('\'', "''"));
            prop_assert!(!text(&sql, dialect).may_insert());
            prop_assert_eq!(text(&sql, dialect).session_effect(false, false), Nothing);
            // Unquoted it may be anything, but must not panic.
            text(&content, dialect).session_effect(false, false);
        }
    }
}
