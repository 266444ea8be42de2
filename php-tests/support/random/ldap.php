<?php

namespace Phaenon\Tests\Random;

return new class () extends Client {
    public function needs(): array
    {
        return ['extensions' => ['ldap', 'pcntl'], 'programs' => ['slapd']];
    }

    public function start(): void
    {
        $this->server = \Server::ldap()->withLatency();
        ldap_add($this->connect(), 'dc=test', ['objectClass' => ['dcObject', 'organization'], 'o' => 'test']);
    }

    public function connect(): object
    {
        $link = ldap_connect($this->server->url('', 'ldap'));
        ldap_set_option($link, LDAP_OPT_PROTOCOL_VERSION, 3);
        self::answer(ldap_bind($link, 'cn=admin,dc=test', 'secret'));
        return $link;
    }

    public function repeat(object $client, string $text): string
    {
        $name = 'cn=' . uniqid('', true) . ',dc=test';
        self::answer(ldap_add($client, $name, ['objectClass' => 'person', 'sn' => $text]));
        return ldap_get_entries($client, self::answer(ldap_read($client, $name, 'sn=*')))[0]['sn'][0];
    }
};
