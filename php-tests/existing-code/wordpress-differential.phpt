--TEST--
Random mixes of WordPress jobs give what some order of running them in turn gives
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/wordpress.php';
require __DIR__ . '/../support/differential.php';
$wpdb = wordpress($site = installWordPress());

// Hooks overlap, so only one statement sees both tables at one time.
$sql = "SELECT CONCAT(credit, ':', (SELECT COUNT(*) FROM orders WHERE user_id = users.id)) FROM users WHERE id = %d";
add_filter('profile', fn ($page) => after(1, "$page:"), 1);
add_filter('profile', fn ($page, $user) => $page . after(1, $wpdb->get_var($wpdb->prepare($sql, $user))), 2, 2);

differential($site, new class ($wpdb) extends Shop {
    public function __construct(private wpdb $db)
    {
    }

    public function credit(int $user): int
    {
        return $this->db->get_var("SELECT credit FROM users WHERE id = $user");
    }

    public function setCredit(int $user, int $credit): void
    {
        $this->db->update('users', ['credit' => $credit], ['id' => $user]);
    }

    public function order(int $user, string $item): int
    {
        $this->db->insert('orders', ['user_id' => $user, 'item' => $item]);
        return $this->db->insert_id;
    }

    public function render(int $user): string
    {
        return apply_filters('profile', $this->db->get_row("SELECT * FROM users WHERE id = $user")->name, $user);
    }

    public function execute(string $sql): void
    {
        $this->db->query($sql);
    }

    public function begin(bool $nested): void
    {
        $this->db->query($nested ? 'SAVEPOINT inner_part' : 'START TRANSACTION');
    }

    public function end(bool $commit, bool $nested): void
    {
        $endings = $nested ? ['ROLLBACK TO inner_part', 'RELEASE SAVEPOINT inner_part'] : ['ROLLBACK', 'COMMIT'];
        $this->db->query($endings[(int) $commit]);
    }

    public function transaction(Closure $body): mixed
    {
        return $this->byHand($body);
    }
});
?>
--EXPECT--
some order explains every round
