--TEST--
Each task has its own request, user, locale and form in a Symfony application, also if a task builds the services
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(libraries: [autoloader('Symfony/Bundle/FrameworkBundle')]);
?>
--FILE--
<?php
require __DIR__ . '/../support/symfony-web.php';
require __DIR__ . '/../support/table.php';

foreach (['built in a task' => false, 'built before' => true] as $when => $isWarm) {
    echo "-- $when\n";
    foreach (Web::CASES as $case) {
        $web = Web::boot();
        $isWarm && $web->$case(fn () => null, 'c');
        $before = $isWarm ? $web->context() : null;
        $overlap = overlapping($web->$case(...), $results);
        show($case, [$overlap, ...array_values($results), $web->context() === ($before ?? Web::boot()->context())]);
    }
}
?>
--EXPECT--
-- built in a task
subRequest: [true,"/de/a - hallo http://a/de/x shop","/fr/b - salut http://b/fr/x shop",true]
user: [true,"- a hello http://localhost/en/x shop","- b hello http://localhost/en/x shop",true]
lazyUser: [true,"- a hello http://localhost/en/x shop","- b hello http://localhost/en/x shop",true]
locale: [true,"- - hallo http://localhost/de/x shop","- - salut http://localhost/fr/x shop",true]
message: [true,"- - hello https://a/en/x shop","- - hello https://b/en/x shop",true]
form: [true,"a A for a A in theme a","b B for b B in theme b",true]
validation: [true,"a is taken","b is taken",true]
-- built before
subRequest: [true,"/de/a - hallo http://a/de/x shop","/fr/b - salut http://b/fr/x shop",true]
user: [true,"- a hello http://localhost/en/x shop","- b hello http://localhost/en/x shop",true]
lazyUser: [true,"- a hello http://localhost/en/x shop","- b hello http://localhost/en/x shop",true]
locale: [true,"- - hallo http://localhost/de/x shop","- - salut http://localhost/fr/x shop",true]
message: [true,"- - hello https://a/en/x shop","- - hello https://b/en/x shop",true]
form: [true,"a A for a A in theme a","b B for b B in theme b",true]
validation: [true,"a is taken","b is taken",true]
