<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Messenger;

use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\Messenger\Command\ConsumeMessagesCommand;

/** @internal Replaces the stock command, unless the application has a class of its own. */
final class CommandPass implements CompilerPassInterface
{
    private const ID = 'console.command.messenger_consume_messages';

    public function process(ContainerBuilder $container): void
    {
        $command = $container->hasDefinition(self::ID) ? $container->getDefinition(self::ID) : null;
        if ($command !== null && $command->getClass() === ConsumeMessagesCommand::class) {
            $command->setClass(ConsumeCommand::class);
            $command->addMethodCall('setServices', [$command->getArgument(2), $command->getArgument(5)]);
        }
    }
}
