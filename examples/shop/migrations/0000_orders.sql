CREATE TABLE `orders` (
	`id` text PRIMARY KEY NOT NULL,
	`item` text NOT NULL,
	`quantity` integer NOT NULL
);
