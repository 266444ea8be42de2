<?php

declare(strict_types=1);

namespace Phaenon\WordPress;

/** @internal What the text of a statement tells. In doubt, it needs the main connection and may change anything. */
final class Statement
{
    /** Strings and comments, but not those that the server runs. */
    private const INERT = <<<'REGEX'
        ~ `[^`]*+` (*SKIP)(*FAIL) | '(?:[^'\\]++|\\.)*+' | "(?:[^"\\]++|\\.)*+"
        | /\*(?!M?!).*?\*/ | (?:--\s|\#)[^\n]*+ ~sx
        REGEX;

    /** What may stand before a parenthesis in a read. Anything else may be a stored function, or use the session. */
    private const PURE = <<<'REGEX'
        /^(?:select|distinct|sql_calc_found_rows|from|join|on|using|where|and|or|xor|not|in|exists|any|some|all|as|by
        |having|union|except|intersect|like|regexp|rlike|between|case|when|then|else|interval|over|index|key|partition
        |match|against|div|mod|binary|char|decimal|cast|convert|if|ifnull|nullif|isnull|coalesce|greatest|least|field
        |count|sum|avg|min|max|std|stddev|variance|group_concat|row_number|rank|dense_rank|lag|lead|abs|ceil|ceiling
        |floor|round|truncate|pow|power|sqrt|exp|ln|log|pi|sin|cos|tan|asin|acos|atan|atan2|radians|degrees|rand|sleep
        |concat|concat_ws|length|char_length|lower|upper|left|right|trim|ltrim|rtrim|lpad|rpad|repeat|replace|reverse
        |substr|substring|substring_index|locate|instr|find_in_set|format|hex|unhex|md5|sha1|sha2|crc32|now|curdate
        |utc_timestamp|date|time|year|quarter|month|week|yearweek|weekday|day|dayofmonth|dayofweek|dayofyear|hour
        |minute|second|extract|date_add|date_sub|date_format|datediff|timestampdiff|str_to_date|convert_tz
        |unix_timestamp|from_unixtime|json_extract|json_unquote|json_contains|json_length|json_object|json_array)$/x
        REGEX;

    /** In lower case and without its inert parts. */
    private readonly string $code;

    public function __construct(string $sql)
    {
        $this->code = \trim(\strtolower(\preg_replace(self::INERT, ' ? ', $sql) ?? ''), " \t\r\n?(;");
    }

    /** Whether it gives the same on any connection, and can be run twice. */
    public function isRead(): bool
    {
        \preg_match_all('/([\w$.\x80-\xff]++|`)[\s?]*+\(/', $this->code, $calls);
        return $this->has('^(?:select|with)\b')
            && !$this->has('[@;]|/\*|\b(?:into|update|delete|lock|share|value\s+for|nextval|currval)\b')
            && !\preg_grep(self::PURE, $calls[1], \PREG_GREP_INVERT);
    }

    public function countsRows(): bool
    {
        return $this->has('\bsql_calc_found_rows\b');
    }

    /** Whether its answer depends on which statement came before it. */
    public function looksBack(): bool
    {
        return $this->has('\b(?:found_rows|row_count|warning_count)\b|^show\b.*\bwarnings\b|^get\b');
    }

    /** Whether it may leave something in the session that a read depends on, or a lock that siblings would share. */
    public function lasts(): bool
    {
        return $this->has(';|/\*|\b(?:temporary|get_lock)\b') || !$this->has(
            '^(?:select|with|show|describe|desc|explain|insert|replace|update|delete|create|alter|drop|rename|truncate'
            . '|analyze|check|optimize|repair|do|start|begin(?:\s+work)?$|commit|rollback|savepoint|release)\b'
        );
    }

    public function locksTables(): bool
    {
        return $this->has('^(?:create|alter|drop|rename|truncate|optimize|repair|lock|flush)\b');
    }

    public function begins(): bool
    {
        return $this->has('^(?:start|begin)\b');
    }

    public function ends(): bool
    {
        return $this->has('^(?:commit|rollback)(?:\s+work)?$');
    }

    /** @return array<int, string> The names among which are those of the tables that it changes, or `*`. */
    public function changes(): array
    {
        $head = '/^(?:insert|replace|update|delete)\b(.*?)(?:\b(?:values?|set|select|where)\b|$)/s';
        if (\preg_match($head, $this->code, $match) && !$this->lasts()) {
            return \array_diff(self::namesIn($match[1]), ['into', 'from', 'ignore']);
        }
        $isHarmless = $this->has('^(?:show|describe|desc|start|begin|commit|rollback)\b|^select found_rows\(\)$');
        return $isHarmless || $this->isRead() ? [] : ['*'];
    }

    /** @return list<string> */
    public function names(): array
    {
        return self::namesIn($this->code);
    }

    private function has(string $pattern): bool
    {
        return \preg_match("~$pattern~s", $this->code) === 1;
    }

    /** @return list<string> */
    private static function namesIn(string $code): array
    {
        // @mago-expect analysis:falsable-return-statement,invalid-return-statement (this pattern cannot fail)
        return \preg_split('/[^\w$\x80-\xff]+/', $code, flags: \PREG_SPLIT_NO_EMPTY);
    }
}
