<?php

namespace Phaenon\Tests\Random;

use function Phaenon\Tests\children;
use function Phaenon\Tests\scratch_path;

// A message that was accepted arrives, and none arrives in part. The test sets sendmail_path to support/sendmail.
return new class () extends Kind {
    /** @var array<string, string> the text for each outbox */
    private array $texts = [];

    public function actions(): array
    {
        return ['send' => function (mixed $none, Step $step): void {
            putenv('PAUSE=' . $step->pick(0, 0.003));
            putenv('OUTBOX=' . $outbox = scratch_path());
            $this->texts[$outbox] = $text = str_repeat("$step->token\n", $step->pick(1, 1, 20_000)) . 'the end';
            $step->expect('mail', true, mail('ann@example.test', 'Hello', $text));
            $step->expect('delivered', true, file_exists($outbox));
        }];
    }

    public function audit(Step $step): void
    {
        $step->expect('processes', [], children());
        foreach (array_splice($this->texts, 0) as $outbox => $text) {
            if (file_exists($outbox)) {
                $step->expect('a whole message', true, str_contains(file_get_contents($outbox), $text));
                unlink($outbox);
            }
        }
    }
};
