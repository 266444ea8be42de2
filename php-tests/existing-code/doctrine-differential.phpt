--TEST--
Random mixes of Doctrine jobs give what some order of running them in turn gives
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache', 'Twig');
?>
--FILE--
<?php
use Doctrine\ORM\EntityManager;

require __DIR__ . '/../support/doctrine.php';
require __DIR__ . '/../support/differential.php';
load('Twig');
$site = Site::start();

differential($site, new class ($site) extends Shop {
    private EntityManager $manager;
    private Twig\Environment $twig;

    public function __construct(Site $site)
    {
        $this->manager = entityManager($site);
        $template = '{{ user.name }}:{{ user.credit }}:{{ user.purchases|length }}';
        $this->twig = new Twig\Environment(new Twig\Loader\ArrayLoader(['profile' => $template]));
    }

    public function credit(int $user): int
    {
        return $this->customer($user)->credit;
    }

    public function setCredit(int $user, int $credit): void
    {
        $this->customer($user)->credit = $credit;
        $this->manager->flush();
    }

    public function order(int $user, string $item): int
    {
        $this->manager->persist($purchase = new Purchase($item, $this->customer($user)));
        $this->manager->flush();
        return $purchase->id;
    }

    public function render(int $user): string
    {
        return $this->twig->render('profile', ['user' => $this->customer($user)]);
    }

    public function execute(string $sql): void
    {
        $this->manager->getConnection()->fetchOne($sql);
    }

    public function begin(bool $nested): void
    {
        $this->manager->beginTransaction();
    }

    public function end(bool $commit, bool $nested): void
    {
        $commit ? $this->manager->commit() : $this->manager->rollback();
    }

    public function transaction(Closure $body): mixed
    {
        return $this->manager->getConnection()->transactional(fn () => $body());
    }

    /** A flush that fails closes its manager for good. */
    public function recover(): void
    {
        $this->manager->getConnection()->close();
        $this->manager = new EntityManager($this->manager->getConnection(), $this->manager->getConfiguration());
    }

    /** A rollback leaves the identity map stale. */
    private function customer(int $id): Customer
    {
        $this->manager->clear();
        return $this->manager->find(Customer::class, $id);
    }
});
?>
--EXPECT--
some order explains every round
