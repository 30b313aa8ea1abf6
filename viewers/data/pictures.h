/* This folder gathers what the pictures show, in amounts that follow their pixels.
 *
 * The files of view/. aimsfs(4) says what each shows. */
#pragma once

#include "filters/text/provider.h"

enum { TEXT_WIDTH = 80, TEXT_WIDTH_MIN = 60, TEXT_WIDTH_MAX = 1000 };

file_function timeline_text;
int timeline_text_of_width(struct trace *, struct sink *, size_t width);

file_function timeline_svg, utilization_svg, profile_svg, matrix_svg, sizes_svg, flame_svg, sensitivity_svg;
file_function steps_svg, memory_svg;
placed_file_function scaling_svg;

placed_file_function page_html, diff_page_html;

/* The scripts that the page loads as one zooms: FROM-UNTIL-TRACK-TRACKS.js, with times in nanoseconds. */
extern const struct subtree page_detail;
