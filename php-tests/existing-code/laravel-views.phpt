--TEST--
The tasks of a scope that a Blade view opens are parts of its page, and all others begin their own
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/laravel.php';
$app = laravel($site = Site::start());

file_put_contents("$site->directory/part.blade.php", "@push('end'){{ after(2, \$name) }}@endpush");
file_put_contents("$site->directory/whole.blade.php", "@php(\$parts())\n@stack('end')");
$whole = fn ($page) => count_chars(trim(view('whole', [
    'parts' => fn () => fan([$page, strtoupper($page)], fn ($name) => view('part', ['name' => $name])->render()),
])->render()), 3);
show('tasks inside a view push to its stacks', [$whole('a'), ...fan(['b', 'c'], $whole)]);

$page = fn ($name) => view('calls', ['name' => $name, 'call' => fn () => after(3)])->render();
show('tasks that outlast a view', Scope::run(function () use ($page, &$late) {
    view('calls', ['name' => 'first', 'call' => function () use ($page, &$late) {
        $late = Scope::spawn(fn () => $page('a') . $page('b'));
    }])->render();
    return [...fan(['c', 'd'], $page), $late->await()];
}));

mkdir("$site->directory/components");
(fn () => $this->namespace = 'App\\')->call($app);
file_put_contents("$site->directory/components/box.blade.php", '{{ after(3, $title) }}[{{ $slot }}]');
file_put_contents("$site->directory/boxed.blade.php", '<x-box :title="$name">{{ after(3, $name) }}</x-box>');
$boxed = fn ($name) => trim(view('boxed', ['name' => $name])->render());
show('components', fan(['a', 'b'], $boxed));
?>
--EXPECT--
tasks inside a view push to its stacks: ["Aa","Bb","Cc"]
tasks that outlast a view: ["c","d","ab"]
components: ["a[a]","b[b]"]
