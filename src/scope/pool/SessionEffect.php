<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/** What a statement leaves on its connection for later ones. Every doubt counts as Lasting. */
enum SessionEffect
{
    case None;

    /** A constant setting, which can be repeated on other connections. */
    case Setting;

    /** A lock, a variable, a temporary table or the like, which only its own connection has. */
    case Lasting;

    private const STATEMENT = '/(?:^|;)(?:\s++|\(|--.*+|#.*+|\/\*(?!!)(?s:.*?)\*\/)*+(?:\/\*!\d*\s*)?'
        . '(set|use|lock|flush|handler|declare|prepare|listen|discard|reset|xa|load(?!\s+data)|do)\b/i';

    private const ANYWHERE = '/\b(?:get_lock|pg_(?:try_)?advisory_lock\w*|set_config|setseed'
        . '|sql_calc_found_rows|pg_temp)\b'
        . '|\b(?:create|into)\s+(?:or\s+replace\s+)?(?:(?:global|local)\s+)?temp(?:orary)?\b|@\w+\s*:=|\binto\s+@'
        . '|^\s*call\b.*@/is';

    public static function of(string $sql, bool $inTransaction, bool $hasParameters = false): self
    {
        if (\preg_match(self::ANYWHERE, $sql) !== 0) {
            return self::Lasting;
        }
        if (\preg_match(self::STATEMENT, $sql) === 0) {
            return self::None;
        }
        $endsWithTransaction = '/^\s*(set\s+(local|transaction|constraints)'
            . '|lock\s+(?!.*\b(read|write)\b))[^;]*;?\s*$/is';
        if ($inTransaction) {
            return \preg_match($endsWithTransaction, $sql) ? self::None : self::Lasting;
        }
        $isConstant = \preg_match('/^\s*(set|use)\s+(?!transaction|global|password|statement)[^@(;]*;?\s*$/i', $sql)
            && !\preg_match('/autocommit|insert_id/i', $sql);

        return $isConstant && !$hasParameters ? self::Setting : self::Lasting;
    }
}
