<?php

/** Doctrine's DBAL and ORM over a Site. */

use Doctrine\DBAL\Connection;
use Doctrine\DBAL\DriverManager;
use Doctrine\ORM\EntityManager;
use Doctrine\ORM\Mapping as ORM;
use Doctrine\ORM\ORMSetup;

require_once __DIR__ . '/libraries.php';
load('Doctrine/DBAL', 'Doctrine/ORM', 'Symfony/Component/Cache');

#[ORM\Entity, ORM\Table('users')]
class Customer
{
    #[ORM\Id, ORM\GeneratedValue('IDENTITY'), ORM\Column]
    public ?int $id = null;
    #[ORM\Column]
    public string $name;
    #[ORM\Column]
    public int $credit = 0;
    #[ORM\OneToMany(mappedBy: 'user', targetEntity: Purchase::class), ORM\OrderBy(['id' => 'ASC'])]
    public $purchases;

    public function name(): string
    {
        return $this->name;
    }
}

#[ORM\Entity, ORM\Table('orders')]
class Purchase
{
    #[ORM\Id, ORM\GeneratedValue('IDENTITY'), ORM\Column]
    public ?int $id = null;

    public function __construct(
        #[ORM\Column]
        public string $item,
        #[ORM\ManyToOne(inversedBy: 'purchases')]
        public ?Customer $user = null,
    ) {
    }
}

/** It is not yet connected. */
function dbal(Site $site): Connection
{
    $connection = DriverManager::getConnection([
        'driver' => "pdo_$site->driver", 'host' => $site->host, 'port' => $site->port, 'dbname' => $site->name,
        'user' => 'test',
    ] + (getenv('PACKAGES') ? ['wrapperClass' => Phaenon\Doctrine\PooledConnection::class] : []));
    $connection->setNestTransactionsWithSavepoints(true);
    return $connection;
}

function entityManager(Site $site): EntityManager
{
    $configuration = ORMSetup::createAttributeMetadataConfiguration([], true, $site->directory);
    if (PHP_VERSION_ID >= 80400 && method_exists($configuration, 'enableNativeLazyObjects')) {
        $configuration->enableNativeLazyObjects(true);
    }
    return new EntityManager(dbal($site), $configuration);
}
