<?php

namespace Phaenon\Tests\Random;

// A queue with room for two messages. Each that was sent arrives once, in order.
return new class () extends Kind {
    private array $opened = [];

    public function needs(): array
    {
        return ['extensions' => ['sysvmsg']];
    }

    public function open(Step $step): object
    {
        msg_set_queue($queue = msg_get_queue(0), ['msg_qbytes' => 2 * strlen($step->token)]);
        return $this->opened[] = (object) ['queue' => $queue, 'sent' => [], 'received' => []];
    }

    public function actions(): array
    {
        return [
            'send' => fn (object $box, Step $step) => briefly($step, function () use ($box, $step): void {
                $step->expect('msg_send', true, msg_send($box->queue, 1, $step->token, false));
                $box->sent[] = $step->token;
            }),
            'receive' => fn (object $box, Step $step) => briefly($step, function () use ($box, $step): void {
                $step->expect('msg_receive', true, msg_receive($box->queue, 0, $type, 100, $text, false));
                $box->received[] = $text;
            }),
        ];
    }

    public function audit(Step $step): void
    {
        foreach (array_splice($this->opened, 0) as $box) {
            while (msg_receive($box->queue, 0, $type, 100, $text, false, MSG_IPC_NOWAIT)) {
                $box->received[] = $text;
            }
            msg_remove_queue($box->queue);
            $step->expect('messages', $box->sent, $box->received);
        }
    }
};
