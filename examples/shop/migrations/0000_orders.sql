CREATE TABLE `orders` (
	`id` text PRIMARY KEY NOT NULL,
	`email` text NOT NULL,
	`item` text NOT NULL,
	`quantity` integer NOT NULL,
	`status` text DEFAULT 'placed' NOT NULL,
	`stage` text
);
