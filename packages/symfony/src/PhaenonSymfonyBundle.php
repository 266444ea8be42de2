<?php

declare(strict_types=1);

namespace Phaenon\Symfony;

use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\HttpKernel\Bundle\Bundle;

/** Adds `messenger:consume --concurrency`, and pools Doctrine with a manager for each task. */
final class PhaenonSymfonyBundle extends Bundle
{
    public function build(ContainerBuilder $container): void
    {
        $container->addCompilerPass(new Messenger\CommandPass());
        $container->addCompilerPass(new Doctrine\PoolingPass());
    }
}
