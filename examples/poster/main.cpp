// A folder of scripts draws a poster with cairo. The host only names cairo's functions and types; there is no glue
// code. Its arguments are the back end, the file to write (poster.png) and the title.
#include <cairo.h>
#include <fontconfig/fontconfig.h>

#include <cmath>
#include <string>

#include "example.h"

#define EXPOSE(name) engine.Register(#name, name)

using scriptengine::Fail;
using scriptengine::Result;

Result<> CheckStatus(cairo_status_t status) {
  return status == CAIRO_STATUS_SUCCESS ? Result<>() : Fail(cairo_status_to_string(status));
}

int main(int count, char** arguments) {
  cairo_t* canvas = nullptr;
  scriptengine::Engine engine(OptionsFrom(count, arguments));
  engine.OpenStandard();
  engine.Register("Path", std::string(count > 2 ? arguments[2] : "poster.png"));
  engine.Register("Title", std::string(count > 3 ? arguments[3] : "DAWN"));
  engine.Register("Width", 960);
  engine.Register("Height", 540);
  engine.Register("Cr", &canvas);
  engine.Register<double(double)>("sin", std::sin);
  engine.Register<double(double)>("fabs", std::fabs);

  using Extents = cairo_text_extents_t;
  engine.RegisterValue<Extents>("Extents").Field("x_bearing", &Extents::x_bearing).Field("width", &Extents::width);
  engine.RegisterEnum<cairo_format_t>("Format", {{"Rgb24", CAIRO_FORMAT_RGB24}});
  engine.RegisterEnum<cairo_line_cap_t>("Cap", {{"Round", CAIRO_LINE_CAP_ROUND}});
  engine.RegisterEnum<cairo_font_slant_t>("Slant", {{"Normal", CAIRO_FONT_SLANT_NORMAL}});
  engine.RegisterEnum<cairo_font_weight_t>("Weight", {{"Normal", CAIRO_FONT_WEIGHT_NORMAL}});
  engine.FailOn<cairo_status_t>(CheckStatus);
  engine.NeverNull<cairo_t>();
  engine.NeverNull<cairo_surface_t>();
  engine.NeverNull<cairo_pattern_t>();

  EXPOSE(cairo_image_surface_create);
  EXPOSE(cairo_image_surface_get_data);
  EXPOSE(cairo_surface_flush);
  EXPOSE(cairo_surface_write_to_png);
  EXPOSE(cairo_surface_destroy);
  EXPOSE(cairo_create);
  EXPOSE(cairo_status);
  EXPOSE(cairo_destroy);
  EXPOSE(cairo_save);
  EXPOSE(cairo_restore);
  EXPOSE(cairo_translate);
  EXPOSE(cairo_rotate);
  EXPOSE(cairo_scale);
  EXPOSE(cairo_pattern_create_linear);
  EXPOSE(cairo_pattern_create_radial);
  EXPOSE(cairo_pattern_add_color_stop_rgba);
  EXPOSE(cairo_pattern_destroy);
  EXPOSE(cairo_set_source);
  EXPOSE(cairo_set_source_rgba);
  EXPOSE(cairo_set_line_width);
  EXPOSE(cairo_set_line_cap);
  EXPOSE(cairo_move_to);
  EXPOSE(cairo_line_to);
  EXPOSE(cairo_rel_line_to);
  EXPOSE(cairo_curve_to);
  EXPOSE(cairo_arc);
  EXPOSE(cairo_rectangle);
  EXPOSE(cairo_path_extents);
  EXPOSE(cairo_paint);
  EXPOSE(cairo_fill);
  EXPOSE(cairo_stroke);
  EXPOSE(cairo_select_font_face);
  EXPOSE(cairo_set_font_size);
  EXPOSE(cairo_text_extents);
  EXPOSE(cairo_text_path);

  const bool drawn = engine.CompileFolder("scripts") && engine.Run("poster");

  // Both libraries keep caches, which a leak checker would report.
  cairo_debug_reset_static_data();
  FcFini();
  return drawn ? 0 : 1;
}
